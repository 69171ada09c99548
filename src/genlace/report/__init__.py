"""One offline page for each kind of result."""
