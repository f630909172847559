"""The compact family's way from arrays to words."""
