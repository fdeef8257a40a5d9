CREATE TABLE registrations (
    server        TEXT NOT NULL,
    name          TEXT NOT NULL,
    description   TEXT NOT NULL,
    input_schema  BYTEA,
    output_schema BYTEA,
    keywords      BYTEA,
    meta          BYTEA,
    agent_written BIGINT NOT NULL,
    notes_only    BIGINT NOT NULL,
    PRIMARY KEY (server, name)
);

CREATE TABLE hidden_entries (
    name TEXT PRIMARY KEY
);

-- id keeps the order of declaration, in which prerequisites are given.
-- A struck row cancels an edge that is inferred, or that a file declares.
CREATE TABLE declared_edges (
    id        BIGSERIAL PRIMARY KEY,
    from_name TEXT NOT NULL,
    to_name   TEXT NOT NULL,
    relation  TEXT NOT NULL,
    field     TEXT NOT NULL,
    param     TEXT NOT NULL,
    struck    BIGINT NOT NULL,
    UNIQUE (from_name, to_name, relation)
);

-- Files that are imported again whenever they change.
CREATE TABLE followed_files (
    path   TEXT PRIMARY KEY,
    digest TEXT NOT NULL
);
