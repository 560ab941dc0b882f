"""Starting an agent on a brief, or reopening a session in its own agent."""
