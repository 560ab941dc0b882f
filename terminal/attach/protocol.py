"""Defines where the socket is, and its frames, which hold either raw bytes or JSON."""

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

VERSION = 2

_HEADER = struct.Struct(">?I")
_MAX_PATH_LENGTH = 100


def server_lock_path() -> Path:
    """Return the path of the lock that the server with the socket holds."""
    return lock_path("attach")


def socket_path() -> Path:
    """Return the socket's path, and raise OSError unless only this user can open its folder.

    The check matters because a program's environment is sent there.
    """
    folder = attach_folder()
    if len(os.fsencode(folder / "socket")) > _MAX_PATH_LENGTH:
        # TMPDIR is not used, since a service and a shell need not agree on it.
        folder = Path(f"/tmp/beacon-{os.getuid()}-{fingerprint(repr(folder))[:16]}")
    found = private_folder(folder).lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that only you can open")
    return folder / "socket"


def framed(message: bytes | Json) -> bytes:
    """Encode the message as one frame."""
    # msgspec would fail here, since an environment may hold bytes that are not UTF-8.
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return _HEADER.pack(not isinstance(message, bytes), len(body)) + body


class Unframer:
    """Splits a stream of bytes back into messages."""

    def __init__(self) -> None:
        self._unread = bytearray()

    def feed(self, data: bytes) -> list[bytes | Json]:
        """Add data, and return the messages that are now complete.

        Raise ValueError if one is invalid.
        """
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
