"""The event and its ids, and the pure functions on times, text and prices."""
