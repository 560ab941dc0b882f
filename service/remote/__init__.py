"""Serves the port that `[remote]` names, and says whether devices can reach the dashboard."""
