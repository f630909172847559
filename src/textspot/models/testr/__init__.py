"""TESTR (arXiv 2204.01918) and Swin-TESTR (arXiv 2310.00917): a transformer with a decoder each for place and text."""
