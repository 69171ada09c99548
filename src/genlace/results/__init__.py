"""The result folder: schema, atomic writing, provenance and loading."""
