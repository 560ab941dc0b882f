"""A script that restores the user's terminal if the viewer in it is killed.

Each line on stdin is JSON that says how to restore it, and replaces the line before. `null` says
that there is nothing to restore. Stdout is the terminal.
"""

import json
import os
import sys
import termios
from contextlib import suppress


def main() -> None:
    state = None
    for line in sys.stdin:
        state = json.loads(line)
    if state:
        with suppress(OSError, termios.error):
            os.write(1, state["undo"].encode())
            # The shell may have set modes of its own by now, and those must stay.
            if termios.tcgetattr(1)[:4] == state["raw"]:
                termios.tcsetattr(1, termios.TCSANOW, state["usual"])


if __name__ == "__main__":
    main()
