CREATE TABLE calls (
    id             BIGSERIAL PRIMARY KEY,
    at             BIGINT NOT NULL,
    caller         TEXT NOT NULL,
    client         TEXT NOT NULL,
    entry          TEXT NOT NULL,
    kind           TEXT NOT NULL,
    parent         TEXT NOT NULL,
    outcome        TEXT NOT NULL,
    error          TEXT NOT NULL,
    micros         BIGINT NOT NULL,
    argument_bytes BIGINT NOT NULL,
    result_bytes   BIGINT NOT NULL,
    search_id      TEXT NOT NULL,
    task           TEXT NOT NULL,
    reported       BIGINT NOT NULL
);
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX calls_by_entry ON calls (entry, id);

-- Running totals, so that nothing has to read the log to know them.
CREATE TABLE usage (
    entry     TEXT PRIMARY KEY,
    successes BIGINT NOT NULL,
    failures  BIGINT NOT NULL,
    timed     BIGINT NOT NULL,
    micros    BIGINT NOT NULL,
    last_at   BIGINT NOT NULL
);

CREATE TABLE results (
    handle     TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body       BYTEA NOT NULL
);
CREATE INDEX results_by_time ON results (created_at);
