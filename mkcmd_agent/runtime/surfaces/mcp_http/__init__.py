"""MCP over HTTP: `mcp serve --http`. Delete this folder, and the server still works on stdio."""
