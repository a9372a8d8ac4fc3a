# Every server reports the same figures for the installation, so these take `max`, never `sum`,
# over instances. `job` tells one installation from another.
groups:
  - name: taskflow
    rules:
      - alert: TaskFlowDown
        expr: up{job="taskflow"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: The server or Postgres is down, or the credential is refused. Run `taskflow doctor`.

      - alert: TaskFlowLoopStalled
        expr: taskflow_stalled_loops > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A loop of {{ $labels.instance }} makes no progress"
          description: /ready names the loop, and the server's log has the cause.

      - alert: TaskFlowNoWorker
        expr: max by (job) (taskflow_workers{status="online"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is online
          description: Nothing runs until one is. Start one with `taskflow worker`.

      - alert: TaskFlowRedisDown
        expr: taskflow_store_up{store="redis"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis"
          description: Runs go on, but start later. Start Redis, or check TASKFLOW_REDIS_URL.

      - alert: TaskFlowPostgresSlow
        expr: taskflow_store_latency_seconds{store="postgres"} > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Postgres takes {{ $value | humanizeDuration }} to answer {{ $labels.instance }}"
          description: Check the load on Postgres and on the server, and the network between them.

      - alert: TaskFlowOldTransaction
        expr: max by (job) (taskflow_oldest_transaction_seconds) > 1800
        labels: {severity: warning}
        annotations:
          summary: "A transaction has been open for {{ $value | humanizeDuration }}"
          description: Postgres cannot reclaim space until it ends. `taskflow doctor` names it.

      - alert: TaskFlowQueueWaitsTooLong
        expr: >
          max by (job, queue) (taskflow_queue_oldest_wait_seconds) > 600
          unless max by (job, queue) (taskflow_queue_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A run has waited {{ $value | humanizeDuration }} in {{ $labels.queue }}"
          description: "`taskflow why RUN` says what holds it."

      - alert: TaskFlowDeadLetters
        expr: >
          max by (job, queue, job_name)
          (increase(taskflow_runs_finished_total{outcome="dead_lettered"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Runs of {{ $labels.job_name }} were dead-lettered"
          description: See why with `taskflow dlq groups`, then replay them.

      - alert: TaskFlowTicksMissed
        expr: max by (job, job_name) (increase(taskflow_ticks_missed_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The schedule of {{ $labels.job_name }} missed ticks"
          description: No server or worker was up in time. Backfill the ticks if they matter.
