"""Split Helm charts for Volcano and secondary schedulers, from one typed profile."""

__version__ = "0.1.0"
