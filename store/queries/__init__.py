"""Read-only questions to the store, which the commands, the dashboard and MCP share."""
