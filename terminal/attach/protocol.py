"""Where the socket is, and what goes over it: frames of output or input, and of JSON."""

import json
import os
import stat
import struct
from pathlib import Path

from ...core.fs.files import private_folder
from ...core.fs.layout import attach_folder, lock_path
from ...core.model.decoding import Json
from ...core.model.ids import fingerprint
from ..program import MAX_FRAME_SIZE

VERSION = 1

_HEADER = struct.Struct(">?I")
_MAX_PATH_LENGTH = 100


def server_lock_path() -> Path:
    """Held by the server that has the socket."""
    return lock_path("attach")


def socket_path() -> Path:
    """Raises OSError unless its folder is ours alone: an environment is sent there."""
    folder = attach_folder()
    if len(os.fsencode(folder / "socket")) > _MAX_PATH_LENGTH:
        # Not TMPDIR, which a service and a shell need not agree on.
        folder = Path(f"/tmp/beacon-{os.getuid()}-{fingerprint(repr(folder))[:16]}")
    found = private_folder(folder).lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that only you can open")
    return folder / "socket"


def framed(message: bytes | Json) -> bytes:
    # Not msgspec: an environment may hold bytes that are not UTF-8.
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return _HEADER.pack(not isinstance(message, bytes), len(body)) + body


class Unframer:
    def __init__(self) -> None:
        self._unread = bytearray()

    def feed(self, data: bytes) -> list[bytes | Json]:
        """The messages that are now whole. Raises ValueError for what is not one."""
        self._unread += data
        messages: list[bytes | Json] = []
        while len(self._unread) >= _HEADER.size:
            is_json, size = _HEADER.unpack_from(self._unread)
            if size > MAX_FRAME_SIZE:
                raise ValueError(f"a frame is over the limit of {MAX_FRAME_SIZE} bytes")
            if len(self._unread) < (end := _HEADER.size + size):
                break
            body = bytes(self._unread[_HEADER.size : end])
            del self._unread[:end]
            messages.append({**json.loads(body)} if is_json else body)
        return messages
