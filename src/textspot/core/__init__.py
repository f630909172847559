"""What every part shares: geometry, the alphabet, the image door, results, the model folder and errors."""
