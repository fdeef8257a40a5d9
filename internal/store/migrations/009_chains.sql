CREATE TABLE chains (
    name          TEXT PRIMARY KEY,
    description   TEXT NOT NULL,
    steps         BYTEA NOT NULL,
    input_schema  BYTEA NOT NULL,
    read_only     BIGINT NOT NULL,
    owner         TEXT NOT NULL,
    agent_written BIGINT NOT NULL,
    updated_at    BIGINT NOT NULL
);

CREATE TABLE chain_runs (
    id           TEXT PRIMARY KEY,
    caller       TEXT NOT NULL,
    chain        TEXT NOT NULL,
    status       TEXT NOT NULL,
    error        TEXT NOT NULL,
    trace        BYTEA NOT NULL,
    -- What to run on resuming; NULL once the run has finished.
    request      BYTEA,
    -- Counts the claims, so that a process that lost the run cannot write to it.
    attempt      BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    started_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL
);
CREATE INDEX chain_runs_by_time ON chain_runs (updated_at);

CREATE TABLE chain_calls (
    run_id  TEXT NOT NULL REFERENCES chain_runs (id) ON DELETE CASCADE,
    place   TEXT NOT NULL,
    tool    TEXT NOT NULL,
    state   TEXT NOT NULL,
    outcome BYTEA,
    PRIMARY KEY (run_id, place)
);

CREATE TABLE chain_links (
    source    TEXT NOT NULL,
    target    TEXT NOT NULL,
    param     TEXT NOT NULL,
    path      TEXT NOT NULL,
    transform TEXT NOT NULL,
    used_at   BIGINT NOT NULL,
    PRIMARY KEY (source, target, param)
);

CREATE TABLE result_shapes (
    tool    TEXT PRIMARY KEY,
    shape   BYTEA NOT NULL,
    format  TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
