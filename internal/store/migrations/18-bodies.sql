-- Each body but the shortest, once. AUTOINCREMENT, because a search remembers bodies by their ids.
CREATE TABLE bodies (
	id     INTEGER PRIMARY KEY AUTOINCREMENT,
	digest BLOB NOT NULL UNIQUE,
	blob   BLOB NOT NULL -- as package bodyblob makes it
) STRICT;

-- A message is its inline part and then, if it names one, a body. The new names make the reads of an older
-- belay that has the file open fail, where they would give messages without their bodies.
ALTER TABLE messages RENAME COLUMN request TO request_inline;
ALTER TABLE messages RENAME COLUMN response TO response_inline;
ALTER TABLE messages ADD COLUMN request_body INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN response_body INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_by_request_body ON messages (request_body) WHERE request_body != 0;
CREATE INDEX messages_by_response_body ON messages (response_body) WHERE response_body != 0;

-- A body goes with the last message that has it.
CREATE TRIGGER forget_bodies AFTER DELETE ON messages BEGIN
	DELETE FROM bodies WHERE id IN (old.request_body, old.response_body)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE request_body = bodies.id AND request_body != 0)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE response_body = bodies.id AND response_body != 0);
END;
CREATE TRIGGER forget_replaced_bodies AFTER UPDATE OF request_body, response_body ON messages BEGIN
	DELETE FROM bodies WHERE id IN (old.request_body, old.response_body)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE request_body = bodies.id AND request_body != 0)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE response_body = bodies.id AND response_body != 0);
END;

-- The messages that are stored already are all inline, and valid so. Store.Compact moves their bodies, and notes here how far it is.
INSERT INTO properties SELECT 'compacted', 0 WHERE EXISTS (SELECT 1 FROM messages);
