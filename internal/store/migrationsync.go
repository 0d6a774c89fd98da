package store

const migrationSync = `
-- What tells nearly identical rows apart. A row from before has 0 in each, until it is read again.
ALTER TABLE burp_rows ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE burp_rows ADD COLUMN view INTEGER NOT NULL DEFAULT 0;
ALTER TABLE burp_rows ADD COLUMN response_cut_away INTEGER NOT NULL DEFAULT 0;
ALTER TABLE burp_rows ADD COLUMN background INTEGER NOT NULL DEFAULT 0;
CREATE INDEX burp_rows_by_exchange ON burp_rows (exchange);

-- The rows of the projects that Burp held before the tester accepted another.
CREATE TABLE former_burp_rows (
	position          INTEGER PRIMARY KEY,
	request           INTEGER NOT NULL,
	response          INTEGER NOT NULL,
	exchange          INTEGER NOT NULL,
	checksum          INTEGER NOT NULL,
	view              INTEGER NOT NULL,
	response_cut_away INTEGER NOT NULL,
	background        INTEGER NOT NULL
) STRICT;

-- A socket can go on talking after its handshake is forgotten, and then nothing says whose its messages are.
CREATE TRIGGER forget_handshake AFTER DELETE ON exchanges WHEN old.status = 101 AND old.pulled BEGIN
	INSERT OR REPLACE INTO properties VALUES ('handshake.forgotten', x'01');
END;
`
