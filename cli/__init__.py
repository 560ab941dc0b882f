"""The `beacon` command. Each command parses its arguments, calls one function, and prints.

`root.py` lists the commands, and each module is named after the commands that it holds: `beacon
handoff history` is in `handoff_history.py`. `hook.py` is the separate `beacon-hook` program.

A command's module is imported only when it runs, so an idle sync and a hook start quickly. Every
error exits with 1 and prints one message, without a traceback.
"""
