"""seasonal-exceptions."""
