"""One module for each piece of work. Its ``rows()`` yields `benchmarks.table.Row`s."""
