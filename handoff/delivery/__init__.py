"""Delivering a brief through a hook, to the next session that starts in its project."""
