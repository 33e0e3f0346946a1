# docker compose -f deploy/compose.yaml up --detach --build --scale worker=2
name: fairpanel

x-fairpanel: &fairpanel
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_PUBLIC_URL: ${LABEL_STUDIO_PUBLIC_URL:-http://localhost:8080}
    # May stay empty: the manager's page takes a token too.
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:-}
    FAIRPANEL_URL: http://fairpanel.internal:8090
    FAIRPANEL_ADMIN_SECRET: ${FAIRPANEL_ADMIN_SECRET:-}
    REDIS_URL: redis://redis:6379/0
  depends_on:
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.0
    environment:
      # Or it refuses a webhook to a private address. This holds for the whole server.
      SSRF_PROTECTION_ENABLED: "false"
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]
    networks: [front]
    restart: unless-stopped
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      interval: 15s
      timeout: 10s
      start_period: 180s

  # It holds the rosters and has no password, so it is on a network that Label Studio is not.
  redis:
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes", --save, "", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    networks: [store]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      start_period: 120s

  web:
    <<: *fairpanel
    ports: ["127.0.0.1:8090:8090"]
    volumes: ["web:/data"]
    networks:
      store: {}
      front:
        # Label Studio refuses a webhook host with no dot.
        aliases: [fairpanel.internal]

  worker:
    <<: *fairpanel
    command: [fairpanel, worker]
    networks: [store, front]
    healthcheck:
      test: [CMD, python, -m, fairpanel_plugin.runtime.alive]
      interval: 60s
      timeout: 20s
      start_period: 60s

networks:
  front: {}
  store:
    internal: true

volumes:
  label-studio: {}
  redis: {}
  web: {}
