"""Test what one cohort found in another."""
