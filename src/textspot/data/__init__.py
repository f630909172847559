"""Labels on disk, and labelled pictures in memory."""
