"""Keeps what Beacon knows about paired devices, in files that every server and command shares.

`devices.py` has the devices and the codes that pair them, of which only hashes are stored.
`pairing.py` changes them. `record.py` lists the pairings, takeovers and revocations.
"""
