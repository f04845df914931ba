"""Running a command, in the same way for the command line and for MCP.

`App` holds one program's parts. `execute` converts the arguments, calls the setups and the command,
and validates the result.
"""
