"""Installers: what Beacon writes into other programs' settings, and takes out again.

Installing twice is the same as installing once. What someone else wrote is kept byte for byte,
and what cannot be read is never replaced. The package imports none of its modules.
"""
