"""Payloads of hooks and plugins, as events.

A mapper keeps nothing from one payload to the next. It gives a thing the key that the runtime's
reader gives it, so that the two arrivals are one fact however late either comes.
"""
