"""Builds and draws chains of handoffs, for the `lineage` command and the dashboard."""
