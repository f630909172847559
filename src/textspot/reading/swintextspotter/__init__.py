"""Reading with SwinTextSpotter."""
