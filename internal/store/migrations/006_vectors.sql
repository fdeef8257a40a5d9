-- A cache of embeddings: any row can be made again from the catalog.
CREATE TABLE vectors (
    model TEXT NOT NULL,
    hash BYTEA NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (model, hash)
);
