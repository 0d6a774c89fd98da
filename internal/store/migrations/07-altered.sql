-- How often each run of 512 ids has been altered, so that an Index reads only those again.
CREATE TABLE altered (shelf INTEGER PRIMARY KEY, times INTEGER NOT NULL) STRICT;
CREATE TRIGGER count_update AFTER UPDATE OF time, source, host, port, tls, guessed, method, path, status, type, size, partial, digest ON exchanges BEGIN
	INSERT INTO altered VALUES (old.id / 512, 1) ON CONFLICT DO UPDATE SET times = times + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON exchanges BEGIN
	INSERT INTO altered VALUES (old.id / 512, 1) ON CONFLICT DO UPDATE SET times = times + 1;
END;
