"""What the readers and mappers of all the runtimes are built from."""
