apiVersion: 1
providers:
  - name: TaskFlow
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
