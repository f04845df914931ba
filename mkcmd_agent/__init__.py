"""Scaffold Python command-line tools that people and coding agents can both drive."""

__version__ = "0.3.0"
