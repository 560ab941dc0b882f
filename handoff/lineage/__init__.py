"""Chains of handoffs, as the `lineage` command and the dashboard show them."""
