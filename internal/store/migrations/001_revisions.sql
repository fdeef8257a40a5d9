CREATE TABLE revisions (
    topic    TEXT PRIMARY KEY,
    revision BIGINT NOT NULL
);
