"""The networks and their losses, in PyTorch."""
