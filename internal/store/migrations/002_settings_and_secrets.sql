-- Single values: the wrapped encryption key, and a team's config.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE secrets (
    server      TEXT NOT NULL,
    name        TEXT NOT NULL,
    description TEXT NOT NULL,
    sealed      BYTEA, -- NULL until a person sets the value
    updated_at  BIGINT NOT NULL,
    PRIMARY KEY (server, name)
);

CREATE TABLE audit (
    id      BIGSERIAL PRIMARY KEY,
    at      BIGINT NOT NULL,
    who     TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);
