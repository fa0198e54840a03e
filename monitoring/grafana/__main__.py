"""Writes the dashboards' JSON."""

from monitoring.grafana.files import dashboard_files

if __name__ == "__main__":
    for path, content in dashboard_files().items():
        path.write_text(content)
        print(path)
