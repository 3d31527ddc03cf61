# docs/docker.md explains it. The three secrets come from .env, and have no defaults.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # rotates, which the default does not

x-settings: &settings
  KG_NEO4J_URI: bolt://neo4j:7687
  KG_NEO4J_PASSWORD: ${KG_NEO4J_PASSWORD:?put a secret in .env, as docs/docker.md shows}
  KG_BROKER_URL: redis://:${KG_REDIS_PASSWORD:?put a secret in .env, as docs/docker.md shows}@redis:6379/0
  KG_MIN_CONFIDENCE: ${KG_MIN_CONFIDENCE:-}

x-kg: &kg
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  stop_grace_period: 2m  # for the batches in hand
  depends_on:
    neo4j: {condition: service_healthy}
    redis: {condition: service_healthy}

x-worker-health: &worker-health
  test: [CMD, kg, worker, --check]
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  neo4j:
    <<: *service
    image: neo4j:5.26.30-community  # it drops root by itself
    environment:
      NEO4J_AUTH: neo4j/${KG_NEO4J_PASSWORD:?put a secret in .env, as docs/docker.md shows}
      NEO4J_server_memory_heap_max__size: ${KG_NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${KG_NEO4J_CACHE:-2g}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # LOAD CSV counts as a read, and would reach files and URLs.
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data", "neo4j-logs:/logs"]
    stop_grace_period: 2m
    healthcheck:
      test: [CMD, wget, --quiet, --no-proxy, --tries=1, -O, /dev/null, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 10s
      start_period: 5m

  redis:
    <<: *service
    image: redis:7.2.12-alpine
    user: redis
    command:
      - redis-server
      - --port
      - "6379"
      - --appendonly
      - "yes"
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${KG_REDIS_PASSWORD:?put a secret in .env, as docs/docker.md shows}
    environment:
      REDISCLI_AUTH: ${KG_REDIS_PASSWORD:-}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 10s
      start_period: 1m

  site:
    <<: *kg
    command: [kg, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      KG_TOKEN: ${KG_TOKEN:?put a secret in .env, as docs/docker.md shows}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["site:/data"]  # uploads
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client; site = http.client.HTTPConnection('127.0.0.1', 8000);
          site.request('GET', '/healthz'); raise SystemExit(site.getresponse().status != 200)
      interval: 15s
      timeout: 10s
      start_period: 1m

  worker:
    <<: *kg
    command: [kg, worker, --queues, "${KG_WORKER_QUEUES:-read,extract,write}"]
    environment: *settings
    healthcheck: *worker-health

  gpu-worker:
    <<: *kg
    profiles: [gpu]
    build:
      context: .
      args: {EXTRAS: gpu}
    command: [kg, worker, --queues, extract]
    environment:
      <<: *settings
      KG_DEVICE: cuda  # so that a missing GPU is an error, and not a slow worker
    healthcheck: *worker-health
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  neo4j:
  neo4j-logs:
  redis:
  site:
