"""Checking and repairing workload manifests."""
