"""Prometheus rules, a Grafana dashboard and scrape jobs, as plain data."""
