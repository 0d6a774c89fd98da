-- What package users has learned from the traffic up to one exchange. It is a cache, and can always be made again.
CREATE TABLE user_checkpoint (
	id         INTEGER PRIMARY KEY CHECK (id = 1),
	generation INTEGER NOT NULL, -- rises when all that was learned so far is void
	version    INTEGER NOT NULL, -- of the rules that made it
	exchange   INTEGER NOT NULL, -- the last that it covers
	change     INTEGER NOT NULL, -- the last position in changed_exchanges that it covers
	state      BLOB NOT NULL
) STRICT;
INSERT INTO user_checkpoint VALUES (1, 0, 0, 0, 0, x'');

CREATE TRIGGER void_user_checkpoint AFTER UPDATE OF host, port ON exchanges
	WHEN old.host != new.host OR old.port != new.port AND NOT (old.port IN (80, 443) AND new.port IN (80, 443)) BEGIN
	UPDATE user_checkpoint SET generation = generation + 1, exchange = 0, change = 0, state = x'';
END;

-- The exchanges whose messages changed after they were stored, or that were dropped unsent, in the order of their last change.
CREATE TABLE changed_exchanges (position INTEGER PRIMARY KEY AUTOINCREMENT, exchange INTEGER NOT NULL UNIQUE) STRICT;
CREATE TRIGGER note_changed AFTER UPDATE OF digest, partial ON exchanges
	WHEN (old.digest, old.partial) != (new.digest, new.partial) BEGIN
	DELETE FROM changed_exchanges WHERE exchange = old.id;
	INSERT INTO changed_exchanges (exchange) VALUES (old.id);
END;
CREATE TRIGGER note_dropped AFTER DELETE ON exchanges WHEN old.status = 0 BEGIN
	DELETE FROM changed_exchanges WHERE exchange = old.id;
	INSERT INTO changed_exchanges (exchange) VALUES (old.id);
END;

-- What the tester has said about users. A user is given as a JSON list of some of their exchanges, since names change.
CREATE TABLE user_decisions (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	kind    TEXT NOT NULL,
	subject TEXT NOT NULL,
	other   TEXT NOT NULL,
	text    TEXT NOT NULL
) STRICT;
