"""The artefacts that `build` makes."""
