"""The networks and their training. This is the only package that needs PyTorch."""
