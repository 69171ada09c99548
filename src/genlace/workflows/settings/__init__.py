"""Each command's options, declared once. Imports stay light so that help is instant."""
