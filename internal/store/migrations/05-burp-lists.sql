-- Equal items of one source are told apart by copy, which counts them.
CREATE TABLE socket_messages (
	id        INTEGER PRIMARY KEY,
	digest    BLOB NOT NULL,
	copy      INTEGER NOT NULL,
	exchange  INTEGER NOT NULL, -- the handshake, or 0
	direction TEXT NOT NULL,
	partial   INTEGER NOT NULL,
	note      TEXT NOT NULL,
	payload   BLOB,
	UNIQUE (digest, copy)
) STRICT;

CREATE TABLE issues (
	id          INTEGER PRIMARY KEY,
	digest      BLOB NOT NULL,
	copy        INTEGER NOT NULL,
	name        TEXT NOT NULL,
	severity    TEXT NOT NULL,
	confidence  TEXT NOT NULL,
	host        TEXT NOT NULL,
	port        INTEGER NOT NULL,
	tls         INTEGER NOT NULL,
	path        TEXT NOT NULL,
	detail      TEXT NOT NULL,
	remediation TEXT NOT NULL,
	exchanges   BLOB NOT NULL, -- their ids, in JSON
	UNIQUE (digest, copy)
) STRICT;

-- Burp's Organizer.
CREATE TABLE inbox (
	id       INTEGER PRIMARY KEY,
	number   INTEGER NOT NULL,
	digest   BLOB NOT NULL, -- of the start of the request
	exchange INTEGER NOT NULL,
	status   TEXT NOT NULL,
	note     TEXT NOT NULL,
	backlog  INTEGER NOT NULL,
	UNIQUE (number, digest)
) STRICT;

-- A model's notes, and the mode that it wrote each under.
CREATE TABLE annotations (id INTEGER PRIMARY KEY, annotation TEXT NOT NULL, annotation_mode TEXT NOT NULL) STRICT;
