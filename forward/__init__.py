"""Sends what Beacon found to other systems.

An alert that `enqueue` has taken stays on disk until its sink accepts it, so it arrives at least
once. No sink can hold `deliver` up for more than five seconds.
"""
