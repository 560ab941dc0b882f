"""Check a little more, at each poll, of the large transcripts whose readers skipped their middle.

This finds an edit that kept a file's length and came together with new lines, which nothing but
reading the edited bytes can show.
"""

import msgspec

from ..core import log
from ..runtimes.base.checksums import BytesRead
from .cursors import Cursors, Unchecked

_BLOCKS_PER_POLL = 8


def find_edited(cursors: Cursors, path: str) -> bool:
    """Check the file's next blocks, and put it last in line. Return True if one has changed.

    The same blocks stay next until they are found unchanged, or the file has been read again.
    """
    unchecked = cursors.unchecked[path] = cursors.unchecked.pop(path)
    read = msgspec.json.decode(cursors.sources[path].state, type=BytesRead)
    count = min(_BLOCKS_PER_POLL, unchecked.blocks)
    # A file that keeps growing is checked round and round, so that every block has its turn.
    numbers = [(unchecked.next_block + n) % len(read.block_ends) for n in range(count)]
    try:
        with open(path, "rb", buffering=0) as file:
            if not read.has_same_blocks(file, numbers):
                return True
    except OSError as error:
        log.failure(f"cannot check {path}", error)
        return False
    log.debug("checked %d more block(s) of %s, which are unchanged", count, path)
    if unchecked.blocks > count:
        cursors.unchecked[path] = Unchecked(unchecked.blocks - count, numbers[-1] + 1)
    else:
        del cursors.unchecked[path]
    return False
