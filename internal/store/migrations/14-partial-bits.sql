-- For settling a guessed scheme by the other exchanges of its host.
CREATE INDEX exchanges_by_target ON exchanges (host, guessed, port, tls);

-- partial becomes two bits: 1 for the request, 2 for the response. A stored request counts as whole
-- if it ends where its head says that it does, and has none of burp-ai-agent's marks.
UPDATE exchanges SET partial = 3 WHERE partial;
WITH requests AS (
	SELECT id, request, instr(request, x'0d0a0d0a') + 3 AS head_size FROM exchanges JOIN messages USING (id) WHERE partial
), heads AS (
	SELECT *, lower(CAST(substr(request, 1, head_size) AS TEXT)) AS head FROM requests WHERE head_size > 3
), lengths AS (
	SELECT *, instr(head, char(10) || 'content-length:') AS length_at FROM heads
)
UPDATE exchanges SET partial = 2 WHERE id IN (
	SELECT id FROM lengths
	WHERE length(request) - head_size = iif(length_at, CAST(substr(head, length_at + 16) AS INTEGER), 0)
		AND NOT instr(head, char(10) || 'transfer-encoding:') AND NOT head GLOB '*host: host-????????????.local*'
		AND NOT instr(request, CAST('REDACTED]' AS BLOB)) AND NOT instr(request, CAST('[STRIPPED]' AS BLOB))
);

-- Set where the exporter left out cookies and Authorization.
ALTER TABLE exchanges ADD COLUMN stripped INTEGER NOT NULL DEFAULT 0;

-- What was imported before belay mended or marked an exporter's damage. Importing the file again does that in place.
CREATE TABLE unmended (exchange INTEGER PRIMARY KEY) STRICT;
INSERT INTO unmended SELECT id FROM exchanges WHERE source IN ('har', 'burp-xml', 'raw');

-- A response with no body in its HAR had only a note.
UPDATE exchanges SET partial = 2 WHERE source = 'har' AND size = 0 AND method != 'HEAD' AND status >= 200 AND status NOT IN (204, 205, 304)
	AND (SELECT note FROM messages WHERE messages.id = exchanges.id) GLOB '*the HAR does not hold the response body*';
UPDATE messages SET note = trim(replace(replace(note, '; the HAR does not hold the response body', ''), 'the HAR does not hold the response body', ''), '; ')
	WHERE id IN (SELECT id FROM exchanges WHERE source = 'har' AND size = 0) AND note GLOB '*the HAR does not hold the response body*';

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

-- Counts the times that belay forget has changed a chat, so that a belay which has it open reads it again.
ALTER TABLE chats ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;

-- The WebSocket messages and scanner issues that were forgotten, so that Burp's copies are not stored again.
CREATE TABLE forgotten_items (digest BLOB, copy INTEGER, PRIMARY KEY (digest, copy)) STRICT, WITHOUT ROWID;

-- Earlier formats left each old draft in the file's free space.
INSERT INTO properties SELECT 'scrub.drafts', randomblob(8) FROM sqlite_sequence WHERE name = 'chats';
