"""Alert sinks and their outbox. `enqueue` and `deliver` expect the round's lock to be held."""
