"""A user's own terminal as the first viewer of one of the server's, over an owner-only socket."""
