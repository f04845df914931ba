"""Putting API commands into a project, and updating them when the document changes."""
