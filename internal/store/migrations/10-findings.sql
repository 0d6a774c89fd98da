CREATE TABLE findings (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	key        BLOB NOT NULL UNIQUE,
	host       TEXT NOT NULL,
	port       INTEGER NOT NULL,
	tls        INTEGER NOT NULL,
	state      TEXT NOT NULL,
	found      INTEGER NOT NULL, -- Unix milliseconds
	count      INTEGER NOT NULL DEFAULT 0, -- of its occurrences
	rated      INTEGER,          -- the tester's severity
	confidence INTEGER NOT NULL DEFAULT -1,
	severity   INTEGER,
	cwe        INTEGER,
	title      TEXT,
	path       TEXT,
	observed   TEXT,
	supposed   TEXT,
	steps      BLOB,             -- in JSON
	fix        TEXT,
	source     TEXT,
	written_in TEXT
) STRICT;
CREATE TABLE occurrences (exchange INTEGER, finding INTEGER, PRIMARY KEY (exchange, finding)) STRICT, WITHOUT ROWID;
CREATE TABLE evidence (finding INTEGER NOT NULL, exchange INTEGER NOT NULL, part TEXT NOT NULL, quote BLOB, UNIQUE (finding, exchange, part, quote)) STRICT;

-- A finding goes with the last exchange that shows it.
CREATE TRIGGER forget_findings AFTER DELETE ON exchanges BEGIN
	DELETE FROM evidence WHERE finding IN (SELECT finding FROM occurrences WHERE exchange = old.id) AND exchange = old.id;
	DELETE FROM findings WHERE id IN (SELECT finding FROM occurrences WHERE exchange = old.id) AND count = 1;
	UPDATE findings SET count = count - 1 WHERE id IN (SELECT finding FROM occurrences WHERE exchange = old.id);
	DELETE FROM occurrences WHERE exchange = old.id;
END;
