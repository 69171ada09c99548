"""Checks of the release as a whole, each behind ``python -m checks.NAME``."""
