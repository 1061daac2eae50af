# Adds the archive to compose.yaml. docs/deploy.md explains it.
x-node: &node
  environment:
    ASTRAGAL_DATABASE_URL: postgresql://astragal:${DATABASE_PASSWORD:?set it in .env}@postgres/astragal
    ASTRAGAL_FINISHED_TTL: ${ASTRAGAL_FINISHED_TTL:-}

services:
  node1: *node
  node2: *node

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: astragal
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - archive:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, astragal]
      interval: 2s
      start_period: 5m
    networks: [store]
    restart: unless-stopped

volumes:
  archive:
