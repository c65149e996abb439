"""Pure functions from a cluster's state to findings."""
