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
`
