"""Starts an agent on a brief, or reopens a session in its own agent.

`plan.py` decides what to run, with `binaries.py` and `command_line.py`. `foreground.py` runs the
plan in the user's terminal, and `terminal_programs.py` prepares it for one of the server's. No
argument ever passes through a shell. `terminal_sessions.py` finds the session that runs in such a
terminal, and `interrupted.py` reopens it after the server has stopped.
"""
