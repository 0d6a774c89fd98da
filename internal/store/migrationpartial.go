package store

const migrationPartial = `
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

ALTER TABLE exchanges ADD COLUMN stripped INTEGER NOT NULL DEFAULT 0;

-- What was imported before belay mended or marked an exporter's damage. Importing the file again does that in place.
CREATE TABLE unmended (exchange INTEGER PRIMARY KEY) STRICT;
INSERT INTO unmended SELECT id FROM exchanges WHERE source IN ('har', 'burp-xml', 'raw');

-- A response with no body in its HAR had only a note.
UPDATE exchanges SET partial = 2 WHERE source = 'har' AND size = 0 AND method != 'HEAD' AND status >= 200 AND status NOT IN (204, 205, 304)
	AND (SELECT note FROM messages WHERE messages.id = exchanges.id) GLOB '*the HAR does not hold the response body*';
UPDATE messages SET note = trim(replace(replace(note, '; the HAR does not hold the response body', ''), 'the HAR does not hold the response body', ''), '; ')
	WHERE id IN (SELECT id FROM exchanges WHERE source = 'har' AND size = 0) AND note GLOB '*the HAR does not hold the response body*';
`
