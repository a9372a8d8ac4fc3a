# For `promtool test rules`: two servers raise one alert, and a paused queue raises none.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: taskflow_queue_oldest_wait_seconds{job="taskflow",instance="a",queue="mail"}
        values: 700+0x10
      - series: taskflow_queue_oldest_wait_seconds{job="taskflow",instance="b",queue="mail"}
        values: 700+0x10
      - series: taskflow_queue_oldest_wait_seconds{job="taskflow",instance="a",queue="held"}
        values: 700+0x10
      - series: taskflow_queue_paused{job="taskflow",instance="a",queue="held"}
        values: 1+0x10
      - series: taskflow_runs_finished_total{job="taskflow",instance="a",queue="mail",job_name="send",outcome="dead_lettered"}
        values: 0+0x5 1+0x5
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="TaskFlowQueueWaitsTooLong",queue="mail"}', value: 1}
          - {labels: '{alertname="TaskFlowDeadLetters",queue="mail"}', value: 1}
