"""Writes Beacon into other programs' settings, and removes it again.

Installing twice is the same as installing once. What someone else wrote is kept byte for byte, and
a file that cannot be read is never replaced. `capture/` installs live capture in the agents, and
`schedule/` installs a periodic sync. The other modules are what those two share. This file imports
none of them.
"""
