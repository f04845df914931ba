"""Other ways in to the same commands. Each is loaded only when called, and may be deleted."""
