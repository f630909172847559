"""A module for each family of label formats."""
