-- For a request that belay sent: the model's own text, and the mode that it wrote under.
ALTER TABLE messages ADD COLUMN draft TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN draft_mode TEXT NOT NULL DEFAULT '';

-- The exchanges whose secrets are still to be learned. Triggers fill it, so no writer can forget to.
CREATE TABLE unlearned (position INTEGER PRIMARY KEY AUTOINCREMENT, exchange INTEGER NOT NULL) STRICT;
INSERT INTO unlearned (exchange) SELECT id FROM exchanges;
CREATE TRIGGER learn_new AFTER INSERT ON exchanges BEGIN
	INSERT INTO unlearned (exchange) VALUES (new.id);
END;
CREATE TRIGGER learn_changed AFTER UPDATE OF digest, host, port, tls, guessed ON exchanges BEGIN
	INSERT INTO unlearned (exchange) VALUES (new.id);
END;

-- Each secret and host, once for each spelling, place and target that it was seen at.
CREATE TABLE sightings (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	digest   BLOB NOT NULL UNIQUE,
	handle   TEXT NOT NULL, -- under the current salt; a host's is its alias
	kind     INTEGER NOT NULL,
	flags    INTEGER NOT NULL,
	spelling BLOB NOT NULL,
	name     BLOB NOT NULL,
	part     TEXT NOT NULL,
	encoding TEXT NOT NULL,
	lead     BLOB NOT NULL,
	exchange INTEGER NOT NULL, -- the first that held it there, or 0
	host     TEXT NOT NULL,
	port     INTEGER NOT NULL,
	tls      INTEGER NOT NULL,
	guessed  INTEGER NOT NULL
) STRICT;
CREATE INDEX sightings_by_handle ON sightings (handle);
