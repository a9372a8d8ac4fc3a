global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Any one server answers for the whole installation, so workers are not scraped.
  - job_name: taskflow
    authorization:
      credentials_file: /run/secrets/taskflow_token
    static_configs:
      - targets: ["server:3001"]
