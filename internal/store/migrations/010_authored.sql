CREATE TABLE authored_servers (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    status      TEXT NOT NULL,
    timeout_ms  BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    updated_at  BIGINT NOT NULL
);

CREATE TABLE authored_tools (
    id               TEXT PRIMARY KEY,
    server_id        TEXT NOT NULL REFERENCES authored_servers ON DELETE CASCADE,
    current_version  BIGINT NOT NULL,
    approved_version BIGINT NOT NULL, -- 0 for none
    approved_digest  TEXT NOT NULL,
    revoked_digests  BYTEA NOT NULL,  -- a JSON array
    created_at       BIGINT NOT NULL,
    status           TEXT NOT NULL,
    notes            TEXT NOT NULL,
    requested_by     TEXT NOT NULL,
    requested_at     BIGINT NOT NULL,
    decided_by       TEXT NOT NULL,
    decided_at       BIGINT NOT NULL,
    reason           TEXT NOT NULL,
    created_by       TEXT NOT NULL
);
CREATE INDEX authored_tools_by_server ON authored_tools (server_id);

CREATE TABLE authored_versions (
    tool_id    TEXT NOT NULL REFERENCES authored_tools ON DELETE CASCADE,
    number     BIGINT NOT NULL,
    definition BYTEA NOT NULL, -- JSON: all that an approval covers
    enabled    BIGINT NOT NULL,
    timeout_ms BIGINT NOT NULL,
    summary    TEXT NOT NULL,
    origin     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (tool_id, number)
);

-- Modules are granted to all tools and outlive the server that asked, so there is no foreign key.
CREATE TABLE authored_requests (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    server_id    TEXT NOT NULL,
    tool_id      TEXT NOT NULL,
    subject      TEXT NOT NULL,
    detail       TEXT NOT NULL,
    status       TEXT NOT NULL,
    notes        TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    requested_at BIGINT NOT NULL,
    decided_by   TEXT NOT NULL,
    decided_at   BIGINT NOT NULL,
    reason       TEXT NOT NULL
);

CREATE TABLE authored_sources (
    id            TEXT PRIMARY KEY,
    server_id     TEXT NOT NULL REFERENCES authored_servers ON DELETE CASCADE,
    name          TEXT NOT NULL,
    url           TEXT NOT NULL,
    transport     TEXT NOT NULL,
    auth_type     TEXT NOT NULL,
    auth_secret   TEXT NOT NULL,
    auth_header   TEXT NOT NULL,
    status        TEXT NOT NULL,
    tools         BYTEA NOT NULL, -- a JSON array of the source's own definitions
    discovered_at BIGINT NOT NULL,
    UNIQUE (server_id, name)
);

CREATE TABLE authored_runs (
    seq         BIGSERIAL PRIMARY KEY,
    id          TEXT NOT NULL,
    tool_id     TEXT NOT NULL REFERENCES authored_tools ON DELETE CASCADE,
    version     BIGINT NOT NULL,
    is_test     BIGINT NOT NULL,
    caller      TEXT NOT NULL,
    at          BIGINT NOT NULL,
    duration_ms BIGINT NOT NULL,
    arguments   BYTEA NOT NULL,
    result      BYTEA NOT NULL,
    error       TEXT NOT NULL,
    printed     TEXT NOT NULL
);
CREATE INDEX authored_runs_by_tool ON authored_runs (tool_id, seq);
