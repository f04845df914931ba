"""Turning the model into Python source: commands, their setup and their tests."""
