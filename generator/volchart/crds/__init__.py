"""Fetching Volcano's exact CRDs."""
