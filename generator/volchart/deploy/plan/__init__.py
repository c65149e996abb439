"""Working out a change and what stands in its way. Nothing here changes the cluster."""
