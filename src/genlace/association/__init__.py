"""Null models, pair tests and resampling that respect covariates, sites and families."""
