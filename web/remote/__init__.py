"""Lets paired devices read the dashboard, and nothing more.

`arrival.py` decides whether a request is remote. Such a request goes to `gate.py`, which knows only
devices' credentials, and never to the check of the local token. `allowed.py` lists the routes that
a device may use, and refuses all others.
"""
