CREATE TABLE held_calls (
    id           TEXT PRIMARY KEY,
    owner        TEXT NOT NULL,
    entry        TEXT NOT NULL,
    fingerprint  TEXT NOT NULL,
    status       TEXT NOT NULL,
    requested_at BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    decided_at   BIGINT NOT NULL,
    decided_by   TEXT NOT NULL,
    reason       TEXT NOT NULL,
    arguments    BYTEA NOT NULL
);
CREATE INDEX held_calls_by_fingerprint ON held_calls (fingerprint);
