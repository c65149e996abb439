"""Proving that a live install schedules work, and refuses wrong work."""
