-- One-time links and sessions of the admin UI, by the hash of their token.
CREATE TABLE admin_tickets (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE password_attempts (
    source   TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    reset_at BIGINT NOT NULL
);

-- The call log summed by hour, outcome and band of duration, so that charts never read the log.
CREATE TABLE call_hours (
    at      BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    band    BIGINT NOT NULL,
    calls   BIGINT NOT NULL,
    micros  BIGINT NOT NULL,
    PRIMARY KEY (at, outcome, band)
);
