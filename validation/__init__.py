"""Long studies against simulated truth. Run one with ``python -m validation.NAME``."""
