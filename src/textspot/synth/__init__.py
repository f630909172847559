"""Labelled pictures from fonts, words and backgrounds."""
