-- The number of an exchange's row in Burp's history, as belay's own extension gives it, or 0.
ALTER TABLE exchanges ADD COLUMN burp_number INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER count_renumbering AFTER UPDATE OF burp_number ON exchanges BEGIN
	INSERT INTO altered VALUES (old.id / 512, 1) ON CONFLICT DO UPDATE SET times = times + 1;
END;

-- What tells a WebSocket message from every other in Burp, as that extension gives it.
ALTER TABLE socket_messages ADD COLUMN burp_key BLOB;
CREATE UNIQUE INDEX socket_messages_by_key ON socket_messages (burp_key) WHERE burp_key IS NOT NULL;
-- The messages that an MCP extension gave, which wait for their keys and handshakes.
CREATE INDEX socket_messages_unkeyed ON socket_messages (digest, copy) WHERE exchange = 0 AND burp_key IS NULL;
CREATE INDEX socket_messages_cut ON socket_messages (id) WHERE exchange = 0 AND burp_key IS NULL AND partial;

-- A socket that was forgotten so far has left no name. The empty name stands for any socket.
INSERT INTO forgotten_items SELECT x'', 0 FROM forgotten LIMIT 1;
