"""The Grafana dashboards. `python -m monitoring.grafana` writes them; it needs the `dev` extra."""
