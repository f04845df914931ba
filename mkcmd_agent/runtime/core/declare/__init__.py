"""Reading what an author has declared.

A route in `COMMANDS` leads to a module. That module's `run` function, its `@command` options and
its groups' `@setup` functions become one `Command`, or an error that says how to fix them.
"""
