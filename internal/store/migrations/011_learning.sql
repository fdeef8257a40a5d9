CREATE TABLE searches (
    id            TEXT PRIMARY KEY,
    at            BIGINT NOT NULL,
    caller        TEXT NOT NULL,
    client        TEXT NOT NULL,
    query         TEXT NOT NULL,
    hits          BYTEA NOT NULL, -- JSON: each result's name, and the step that it answered
    weak          BIGINT NOT NULL,
    answer_bytes  BIGINT NOT NULL,
    catalog_bytes BIGINT NOT NULL
);
CREATE INDEX searches_by_time ON searches (at);
CREATE INDEX searches_by_client ON searches (caller, client, at);

-- What was learned of each entry. It is text and numbers, so it outlives a change of model.
CREATE TABLE memories (
    entry    TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    overall  DOUBLE PRECISION NOT NULL,
    health   DOUBLE PRECISION NOT NULL,
    last_at  BIGINT NOT NULL,
    tasks    BIGINT NOT NULL,
    lessons  BYTEA NOT NULL -- JSON
);
CREATE INDEX memories_by_revision ON memories (revision);

-- A memory's lessons as one model's vectors. A cache: any row can be made again.
CREATE TABLE digests (
    entry    TEXT NOT NULL,
    model    TEXT NOT NULL,
    revision BIGINT NOT NULL,
    centre   BYTEA NOT NULL,
    PRIMARY KEY (model, entry)
);
CREATE TABLE digest_bodies (
    entry TEXT NOT NULL,
    model TEXT NOT NULL,
    body  BYTEA NOT NULL,
    PRIMARY KEY (model, entry)
);

CREATE TABLE successions (
    earlier TEXT NOT NULL,
    later   TEXT NOT NULL,
    times   BIGINT NOT NULL,
    PRIMARY KEY (earlier, later)
);

-- The calls that came from an imported log, so that none comes twice.
CREATE TABLE imported_calls (
    fingerprint BIGINT PRIMARY KEY
);
