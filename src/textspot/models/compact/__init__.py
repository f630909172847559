"""The default family: a small detector and a small reader."""
