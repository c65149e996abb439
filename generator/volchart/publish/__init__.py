"""Versioning and packaging charts, and pushing them to an OCI registry."""
