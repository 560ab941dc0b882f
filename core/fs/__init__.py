"""Beacon's own files: where each one lies, and how it is written, locked and versioned."""
