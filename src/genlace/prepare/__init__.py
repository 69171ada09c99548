"""From a researcher's tables to one checked, aligned cohort."""
