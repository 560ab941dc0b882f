"""Sends alerts to the sinks in `[[alerts.sinks]]`.

An alert that `outbox.enqueue` has taken stays on disk until its sink accepts it, so it arrives at
least once. `delivery.deliver` empties the outbox, and no sink can delay it for more than five
seconds. The caller of either must hold the round's lock. `send.py` sends one alert.
"""
