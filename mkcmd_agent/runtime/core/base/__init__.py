"""Helpers that every other section uses.

They format text, convert values to JSON, hide secrets, guard stdout, and define the errors that a
command can raise. Nothing here knows what a command is.
"""
