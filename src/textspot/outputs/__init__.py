"""A writer for each result format."""
