"""The MCP server, through which an agent asks for briefs and searches the archive."""
