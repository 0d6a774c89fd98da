-- AUTOINCREMENT, so that a note's number is never given out twice.
CREATE TABLE notes (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	written    INTEGER NOT NULL, -- Unix milliseconds
	by_model   INTEGER NOT NULL, -- 0 for a note that the tester typed or adopted
	text       TEXT NOT NULL,
	draft      TEXT NOT NULL DEFAULT '', -- the text as a model wrote it, if one did
	written_in TEXT NOT NULL DEFAULT '', -- the draft's provenance
	chat       INTEGER NOT NULL DEFAULT 0, -- the saved chat that a model wrote it in, and that chat's last entry at the time
	entry      INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The exchanges that the active checks have been run on.
CREATE TABLE probed (exchange INTEGER PRIMARY KEY) STRICT;
CREATE TRIGGER forget_probed AFTER DELETE ON exchanges BEGIN
	DELETE FROM probed WHERE exchange = old.id;
END;

CREATE INDEX exchanges_sent ON exchanges (id) WHERE source = 'belay';
