apiVersion: 1
providers:
  - name: lurewatch
    type: file
    folder: lurewatch
    options: {path: /etc/grafana/dashboards}
