"""Changing a cluster's releases."""
