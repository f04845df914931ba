"""From a caller's input to a command and its arguments.

`Router` finds the command. `Arguments` collects values from argv, JSON and the environment, and
converts them. All the problems with a call are reported together, in one usage error.
"""
