CREATE TABLE properties (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO properties VALUES ('revision', 0);

-- AUTOINCREMENT, so that an id is never given out twice.
CREATE TABLE exchanges (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	time     INTEGER NOT NULL, -- Unix milliseconds: of capture if known, else of arrival
	captured INTEGER,          -- Unix seconds, only if the source recorded them
	source   TEXT NOT NULL,
	pulled   INTEGER NOT NULL, -- it has been seen in Burp's live history
	host     TEXT NOT NULL,
	port     INTEGER NOT NULL,
	tls      INTEGER NOT NULL,
	guessed  INTEGER NOT NULL,
	method   TEXT NOT NULL,
	path     TEXT NOT NULL,
	status   INTEGER NOT NULL, -- 0 with no response
	type     TEXT NOT NULL,
	size     INTEGER NOT NULL,
	partial  INTEGER NOT NULL,
	digest   BLOB NOT NULL
) STRICT;
CREATE INDEX exchanges_by_digest ON exchanges (digest, captured);

-- Apart from the metadata, so that a list never reads a body.
CREATE TABLE messages (
	id       INTEGER PRIMARY KEY,
	note     TEXT NOT NULL,
	request  BLOB,
	response BLOB
) STRICT;

-- Burp's history as last seen, in Burp's order.
CREATE TABLE burp_rows (
	position INTEGER PRIMARY KEY,
	request  INTEGER NOT NULL,
	response INTEGER NOT NULL,
	exchange INTEGER NOT NULL
) STRICT;
