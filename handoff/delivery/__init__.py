"""Delivers a brief through a hook, to the next session that starts in its project.

A brief that waits for that session is "armed". `arm.py` prepares it, `armed.py` keeps it on disk,
and `claim.py` runs in the hook and gives it to exactly one session. `waiting.py` lists and
withdraws them.
"""
