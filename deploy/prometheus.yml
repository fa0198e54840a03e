global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/prometheus/rules/*.rules.yml]

alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]

scrape_configs:
  - job_name: lurewatch  # The rules and the operators' dashboard look for this name.
    authorization: {credentials_file: /secrets/prometheus/secret}
    static_configs: [{targets: ["lurewatch:8460"]}]
