CREATE TABLE servers (
	name        TEXT PRIMARY KEY,
	listed      TEXT NOT NULL DEFAULT '',
	listed_at   BIGINT NOT NULL DEFAULT 0,
	tried       TEXT NOT NULL DEFAULT '',
	tried_at    BIGINT NOT NULL DEFAULT 0,
	handshake   TEXT NOT NULL DEFAULT '',
	facts       BYTEA,
	failure     TEXT NOT NULL DEFAULT '',
	hint        TEXT NOT NULL DEFAULT '',
	failed_at   BIGINT NOT NULL DEFAULT 0,
	needs_login BIGINT NOT NULL DEFAULT 0,
	challenge   TEXT NOT NULL DEFAULT '',
	restarts    BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE server_lists (
	server TEXT NOT NULL,
	list   TEXT NOT NULL,
	digest TEXT NOT NULL,
	items  BYTEA NOT NULL,
	PRIMARY KEY (server, list)
);

-- Every tool that a server ever listed, so that one which leaves and comes back changed is noticed.
CREATE TABLE server_tools (
	id              TEXT PRIMARY KEY,
	server          TEXT NOT NULL,
	accepted        BYTEA NOT NULL,
	accepted_digest TEXT NOT NULL,
	latest          BYTEA,
	latest_digest   TEXT NOT NULL,
	previous        BYTEA,
	status          TEXT NOT NULL DEFAULT '',
	changed_at      BIGINT NOT NULL DEFAULT 0,
	decided_by      TEXT NOT NULL DEFAULT '',
	decided_at      BIGINT NOT NULL DEFAULT 0,
	reason          TEXT NOT NULL DEFAULT ''
);
CREATE INDEX server_tools_changed ON server_tools (changed_at) WHERE status <> '';

CREATE TABLE server_logs (
	id     BIGSERIAL PRIMARY KEY,
	server TEXT NOT NULL,
	at     BIGINT NOT NULL,
	line   TEXT NOT NULL
);
CREATE INDEX server_logs_by_server ON server_logs (server, id);

CREATE TABLE server_logins (
	server   TEXT NOT NULL,
	issuer   TEXT NOT NULL,
	sealed   BYTEA NOT NULL,
	saved_at BIGINT NOT NULL,
	PRIMARY KEY (server, issuer)
);

CREATE TABLE server_login_attempts (
	id         TEXT PRIMARY KEY,
	sealed     BYTEA NOT NULL,
	expires_at BIGINT NOT NULL
);

CREATE TABLE leases (
	name       TEXT PRIMARY KEY,
	holder     TEXT NOT NULL,
	expires_at BIGINT NOT NULL
);
