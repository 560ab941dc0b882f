"""Read-only queries that the commands, the dashboard and the MCP server share.

`browsing` serves the dashboard's pages from `cache`. `search`, `usage`, `user_sql` and
`schema_docs` each serve a command. `search_terms` parses a search, and `search_hits` ranks what
it finds.
"""
