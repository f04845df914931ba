"""Inferring what a document does not say: command names, effects and pagination."""
