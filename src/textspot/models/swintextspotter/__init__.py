"""SwinTextSpotter v2 (arXiv 2401.07641), and v1 (arXiv 2203.10209) as settings of it."""
