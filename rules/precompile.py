"""Compiles the built-in rules into the file that ships with them. `make pack` runs it."""

import msgspec

from .cache import PACK, SHIPPED, Entries, RuleCache
from .files import files_in_folder


def shipped_content() -> bytes:
    cache = RuleCache()
    for file in files_in_folder(PACK):
        cache.compiled(file)
    return msgspec.json.format(msgspec.json.encode(Entries(rules=cache.used)), indent=1) + b"\n"


if __name__ == "__main__":
    SHIPPED.write_bytes(shipped_content())
