-- What package sitemap has read of the traffic. It is a cache, and can always be made again.
CREATE TABLE map_checkpoint (
	id         INTEGER PRIMARY KEY CHECK (id = 1),
	generation INTEGER NOT NULL, -- rises when all that was read so far is void
	version    INTEGER NOT NULL, -- of the rules that made it
	state      BLOB NOT NULL
) STRICT;
INSERT INTO map_checkpoint VALUES (1, 0, 0, x'');
CREATE TRIGGER void_map_checkpoint AFTER INSERT ON forgotten BEGIN
	UPDATE map_checkpoint SET generation = generation + 1, version = 0, state = x'';
END;

-- The tester's "done" marks. A mark is on exchanges and not on a template, since templates change as traffic comes.
CREATE TABLE done_marks (
	exchange INTEGER,
	mention  TEXT, -- empty for the exchange's own endpoint, else a digest of an endpoint that its response names
	PRIMARY KEY (exchange, mention)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER forget_done_marks AFTER DELETE ON exchanges BEGIN
	DELETE FROM done_marks WHERE exchange = old.id;
END;

-- The endpoints that scripts name are part of the checkpoint.
DROP TRIGGER forget_checked;
CREATE TRIGGER forget_checked AFTER DELETE ON exchanges BEGIN
	DELETE FROM unchecked WHERE exchange = old.id;
END;
DROP TABLE scripts;
DROP TABLE mentions;
