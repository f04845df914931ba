"""The source that we write."""
