"""Commands as data, for listings that run nothing.

Each command has a JSON record, which help, `describe`, completions and MCP are all built from. The
`Catalog` reads records from the manifest of a built program, or else from the code.
"""
