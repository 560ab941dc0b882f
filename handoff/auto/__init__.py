"""The automatic handoff through command hooks: one save at a threshold, and one before compaction.

Tools are denied only after a threshold save has worked, and only while the count is still over.
Whatever goes wrong here, the session goes on.
"""
