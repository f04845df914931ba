"""The command line: argv in, text or JSON out.

`run_cli`, at the very end, starts a `CliCall`. That finds the command, runs it, and prints its
result or error. Help, `describe` and signal handling are here too.
"""
