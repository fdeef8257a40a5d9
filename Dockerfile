# Not run by the project's checks, which have no Docker engine; see docs/teams.md.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /toolcrib ./cmd/toolcrib

# Node, Python and uv are for stdio servers (npx, uvx) and authored tools.
FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git python3 python3-pip tini \
    && pip install --no-cache-dir --break-system-packages uv \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o node -g node -m 700 /data
COPY --from=build /toolcrib /usr/local/bin/toolcrib
USER node
ENV TOOLCRIB_HOME=/data/home TOOLCRIB_MODELS=/data/models
RUN mkdir -m 700 /data/home /data/models
EXPOSE 7433
HEALTHCHECK --interval=10s CMD ["curl", "-fsS", "http://127.0.0.1:7433/readyz"]
ENTRYPOINT ["tini", "--", "toolcrib"]
CMD ["serve", "--http", "0.0.0.0:7433"]
