# A TLS proxy, two nodes and a Redis that syncs every write. docs/deploy.md explains it.
name: astragal

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    REDIS_URL: redis://redis:6379
    ASTRAGAL_SECRET: ${ASTRAGAL_SECRET:-}
    ASTRAGAL_TRUSTED_PROXY: ${ASTRAGAL_TRUSTED_PROXY:-1}
    ASTRAGAL_LOG_FORMAT: json
  depends_on:
    redis:
      condition: service_healthy
  networks: [front, store]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 15s

services:
  proxy:
    image: caddy:2
    environment:
      SITE: ${SITE:-localhost}
      NODES: node1:8000 node2:8000
      FRONT_PROXIES: ${FRONT_PROXIES:-}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [node1, node2]
    networks: [front]
    restart: unless-stopped

  node1: *node
  node2: *node

  redis:
    image: valkey/valkey:9
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - games:/data
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 5m
    networks: [store]
    restart: unless-stopped

networks:
  front:
  store:
    internal: true

volumes:
  certificates:
  games:
