"""Canonical correlation between brain networks."""
