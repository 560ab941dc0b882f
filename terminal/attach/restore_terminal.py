"""A script that puts the user's terminal right if its viewer is killed.

Each line on stdin is JSON that says how to, and replaces the one before; `null` says that there is
nothing to put right. Stdout is the terminal.
"""

import json
import os
import sys
import termios
from contextlib import suppress


def main() -> None:
    order = None
    for line in sys.stdin:
        order = json.loads(line)
    if order:
        with suppress(OSError, termios.error):
            os.write(1, order["undo"].encode())
            # The shell may have set modes of its own by now, and those must stay.
            if termios.tcgetattr(1)[:4] == order["raw"]:
                termios.tcsetattr(1, termios.TCSANOW, order["usual"])


if __name__ == "__main__":
    main()
