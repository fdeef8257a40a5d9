# A team's toolcrib: three replicas on one PostgreSQL, behind a load balancer.
# Not run by the project's checks, which have no Docker engine; see docs/teams.md.
services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: toolcrib
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toolcrib]
      interval: 2s
    restart: unless-stopped

  toolcrib:
    build: .
    environment:
      TOOLCRIB_DATABASE_URL: postgres://toolcrib:${POSTGRES_PASSWORD}@database/toolcrib?sslmode=disable
      TOOLCRIB_KEY: ${TOOLCRIB_KEY:?set it to the output of openssl rand -hex 32}
    volumes:
      - models:/data/models
      - ./packaging/team-config.json:/data/home/config.json:ro
    depends_on:
      database:
        condition: service_healthy
    deploy:
      replicas: 3
    stop_grace_period: 40s
    restart: unless-stopped

  balancer:
    image: caddy:2
    ports:
      - 127.0.0.1:7433:7433
    volumes:
      - ./packaging/Caddyfile:/etc/caddy/Caddyfile:ro
    depends_on: [toolcrib]
    restart: unless-stopped

volumes:
  database:
  models:
