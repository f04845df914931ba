"""Order receipt."""
