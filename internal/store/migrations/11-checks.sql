-- The local checks' version, and the last id that was queued for them.
CREATE TABLE checks (version INTEGER NOT NULL, queued INTEGER NOT NULL) STRICT;
INSERT INTO checks VALUES (0, 0);
CREATE TABLE unchecked (exchange INTEGER PRIMARY KEY, changes INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE TRIGGER check_changed AFTER UPDATE OF digest, partial, host, port, tls, guessed ON exchanges
	WHEN (old.digest, old.partial, old.host, old.port, old.tls, old.guessed) != (new.digest, new.partial, new.host, new.port, new.tls, new.guessed) BEGIN
	INSERT INTO unchecked VALUES (new.id, 1) ON CONFLICT DO UPDATE SET changes = changes + 1;
END;

-- The endpoints that scripts name. Copies of a script share a list, which goes with the last of them.
CREATE TABLE scripts (exchange INTEGER PRIMARY KEY, list BLOB NOT NULL) STRICT;
CREATE INDEX scripts_by_list ON scripts (list);
CREATE TABLE mentions (list BLOB NOT NULL, method TEXT NOT NULL, host TEXT NOT NULL, port INTEGER NOT NULL, tls INTEGER NOT NULL, template TEXT NOT NULL) STRICT;
CREATE INDEX mentions_by_list ON mentions (list);
CREATE TRIGGER forget_mentions AFTER DELETE ON scripts WHEN NOT EXISTS (SELECT 1 FROM scripts WHERE list = old.list) BEGIN
	DELETE FROM mentions WHERE list = old.list;
END;
CREATE TRIGGER forget_checked AFTER DELETE ON exchanges BEGIN
	DELETE FROM unchecked WHERE exchange = old.id;
	DELETE FROM scripts WHERE exchange = old.id;
END;
