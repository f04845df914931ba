"""Help api api aux."""
