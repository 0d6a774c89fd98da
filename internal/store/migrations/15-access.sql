-- The last access test. It has no row until a test has begun.
CREATE TABLE access_test (
	id       INTEGER PRIMARY KEY CHECK (id = 1),
	plan     BLOB NOT NULL, -- a digest of what was asked for
	started  INTEGER NOT NULL, -- Unix milliseconds
	finished INTEGER NOT NULL
) STRICT;

CREATE TABLE access_cells (
	exchange INTEGER NOT NULL,
	as_user  TEXT NOT NULL,
	owner    TEXT NOT NULL,
	baseline INTEGER NOT NULL,
	sent     INTEGER NOT NULL,
	verdict  TEXT NOT NULL,
	reason   TEXT NOT NULL,
	shown    BLOB NOT NULL, -- in JSON
	finding  INTEGER NOT NULL,
	pending  INTEGER NOT NULL,
	key      BLOB NOT NULL, -- a digest of the address, the owner and the other user, which a retest has too
	UNIQUE (exchange, as_user)
) STRICT;
CREATE INDEX access_cells_by_baseline ON access_cells (baseline);
CREATE INDEX access_cells_by_sent ON access_cells (sent);

-- The keys of the cells whose access the tester has accepted.
CREATE TABLE access_expected (key BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TRIGGER forget_access_cells AFTER DELETE ON exchanges BEGIN
	DELETE FROM access_cells WHERE exchange = old.id OR baseline = old.id OR sent = old.id;
END;
