"""Layers that are not particular to one family."""
