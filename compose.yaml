# `make .env` draws the passwords, then `docker compose up --detach --wait`. See docs/production.md.
name: taskflow

x-taskflow: &taskflow
  build: .
  restart: unless-stopped
  # Collects the processes that handlers leave behind.
  init: true
  # Longer than TASKFLOW_DRAIN_TIME, so that a stop hands its runs back before it is killed.
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  environment:
    TASKFLOW_DATABASE_URL: postgres://taskflow:${POSTGRES_PASSWORD:?run make .env}@postgres:5432/taskflow
    TASKFLOW_REDIS_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
    TASKFLOW_SECRET_KEY: ${TASKFLOW_SECRET_KEY:?run make .env}
    TASKFLOW_CONCURRENCY: ${TASKFLOW_CONCURRENCY:-10}
    TASKFLOW_HTTP_ALLOW: ${TASKFLOW_HTTP_ALLOW:-}

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  postgres:
    image: postgres:18-alpine
    restart: unless-stopped
    shm_size: 256mb
    # docs/production.md says why.
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=256MB
      - --max_wal_size=2GB
      - --autovacuum_naptime=15s
      - --autovacuum_vacuum_cost_limit=2000
      - --jit=off
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: taskflow
      POSTGRES_DB: taskflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP, since the image first starts a temporary server on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, taskflow]

  redis:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    # It holds only what Postgres can give back, so it saves nothing.
    command: [valkey-server, --requirepass, "${REDIS_PASSWORD:?run make .env}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make .env}
    healthcheck:
      <<: *health
      test: [CMD, valkey-cli, -e, -p, "6379", ping]

  server:
    <<: *taskflow
    command: [start, --no-worker, --host, 0.0.0.0, --port, "3001"]
    # It speaks plain HTTP, so only this machine reaches it: put a TLS proxy in front.
    ports: ["${SERVER_ADDRESS:-127.0.0.1:3001}:3001"]
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:3001/ready")

  worker:
    <<: *taskflow
    command: [worker]
    healthcheck:
      <<: *health
      test: [CMD, taskflow, worker, health]

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    secrets: [taskflow_token]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    restart: unless-stopped
    depends_on: [prometheus]
    ports: ["${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make .env}
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]

secrets:
  taskflow_token:
    environment: PROMETHEUS_TOKEN

volumes:
  postgres:
  prometheus:
  grafana:
