"""Working out a change and its obstacles. Nothing here changes the cluster."""
