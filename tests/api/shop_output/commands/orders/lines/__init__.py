"""replace."""
