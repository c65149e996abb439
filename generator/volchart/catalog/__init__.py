"""Facts about each Volcano version, as data."""
