"""Managing releases in a cluster: observe, decide, act."""
