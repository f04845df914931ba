"""Offer the commands to an MCP host."""
