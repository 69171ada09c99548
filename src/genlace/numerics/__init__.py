"""Arrays in, arrays out. No tables, files or messages."""
