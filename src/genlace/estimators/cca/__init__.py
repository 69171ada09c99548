"""Distance correlation and canonical correlation analysis."""
