"""Finding and reading a project: its layout, registry, runtime files and environment."""
