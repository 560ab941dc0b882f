"""Reads and writes a fleet's files on S3."""

import os
import re
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from obstore import exceptions
from obstore.store import S3Store

from ...core import log
from ...core.errors import BeaconError
from ...core.fs.files import private_folder, replace_file
from ...core.model.times import now
from .aws import Keys, load_access
from .layout import DATA_FILE, VERSION, Denied

if TYPE_CHECKING:
    from obstore.store import S3Credential

_DOWNLOADS_AT_ONCE = 8
_KEYS_LAST = timedelta(minutes=10)
"""botocore renews temporary keys at least this long before they expire."""


def _credential(keys: Keys) -> "S3Credential":
    return {
        "access_key_id": keys.key_id,
        "secret_access_key": keys.secret,
        "token": keys.token,
        "expires_at": now() + _KEYS_LAST,
    }


class Bucket:
    """A `Location` that is a prefix in an S3 bucket."""

    def __init__(self, address: str) -> None:
        self._address = address
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        access = load_access()
        with self._translate_errors("open"):
            self._store = S3Store(
                bucket,
                prefix=prefix.strip("/") or None,
                config={"region": access.region, "endpoint": access.endpoint}
                if access.endpoint
                else {"region": access.region},
                # Without a provider, obstore would go on to ask an instance metadata address.
                credential_provider=lambda: _credential(access.keys()),
                client_options={
                    "allow_http": (access.endpoint or "").startswith("http://"),
                    "timeout": timedelta(minutes=5),
                },
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=20)},
            )

    def put(self, key: str, file: Path) -> None:
        content = file.read_bytes()
        with self._translate_errors("write to"):
            # The file goes in one request, so that PutObject is the only permission that a machine
            # needs.
            self._store.put(key, content, use_multipart=False)

    def sizes(self) -> dict[str, int]:
        with self._translate_errors("list"):
            return {
                found["path"]: found["size"]
                for page in self._store.list(VERSION, chunk_size=1000)  # pyright: ignore[reportUnknownMemberType]
                for found in page
                if DATA_FILE.fullmatch(found["path"])
            }

    def fetch(self, keys: Sequence[str], cache: Path) -> list[Path]:
        def download(key: str) -> Path:
            path = cache / key
            if not os.path.exists(path):
                with self._translate_errors("read"):
                    content = bytes(self._store.get(key).bytes())
                replace_file(path, content)
                log.debug("downloaded %s: %d bytes", key, len(content))
            return path

        private_folder(cache)
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            return list(pool.map(download, keys))

    def get(self, key: str, file: Path) -> None:
        with file.open("wb") as copy:
            for chunk in self._chunks(key):
                copy.write(chunk)

    def folders(self) -> list[str]:
        with self._translate_errors("list"):
            top = self._store.list_with_delimiter()  # pyright: ignore[reportUnknownMemberType]
            return list(top["common_prefixes"])  # pyright: ignore[reportUnknownMemberType]

    def _chunks(self, key: str) -> Generator[bytes]:
        with self._translate_errors("read"):
            yield from map(bytes, self._store.get(key))

    def delete(self, keys: Sequence[str]) -> None:
        with self._translate_errors("delete from"):
            self._store.delete(keys)

    @contextmanager
    def _translate_errors(self, verb: str) -> Generator[None]:
        """Turn any failure in the block into a `BeaconError` that holds no credential."""
        try:
            yield
        except (exceptions.BaseError, OSError, ValueError) as error:
            # The error's text holds the endpoint, and a server's answer may repeat the key id or
            # token.
            answer = re.search(r"<Code>(\w{1,60})</Code>", str(error)) or re.search(
                r"status code: (\d{3})", str(error)
            )
            cause = f"S3 answered {answer[1]}" if answer else "S3 gave no usable answer"
            is_denied = isinstance(error, exceptions.PermissionDeniedError)
            raise (Denied if is_denied else BeaconError)(
                f"cannot {verb} {self._address}: {cause}. Check the network, the bucket and its "
                "permissions, AWS_REGION, AWS_ENDPOINT_URL and the credentials."
            ) from None
