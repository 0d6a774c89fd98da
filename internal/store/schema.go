package store

// migrations lists every change of the format, oldest first. A file's
// user_version counts those it has had. A released one is never edited.
func migrations() []string {
	return []string{`
CREATE TABLE properties (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO properties VALUES ('revision', 0);

-- AUTOINCREMENT, so that an id is never given out twice.
CREATE TABLE exchanges (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	time     INTEGER NOT NULL, -- Unix milliseconds: of capture if known, else of arrival
	captured INTEGER,          -- Unix seconds, only if the source recorded them
	source   TEXT NOT NULL,
	pulled   INTEGER NOT NULL, -- it has been seen in Burp's live history
	host     TEXT NOT NULL,
	port     INTEGER NOT NULL,
	tls      INTEGER NOT NULL,
	guessed  INTEGER NOT NULL,
	method   TEXT NOT NULL,
	path     TEXT NOT NULL,
	status   INTEGER NOT NULL, -- 0 with no response
	type     TEXT NOT NULL,
	size     INTEGER NOT NULL,
	partial  INTEGER NOT NULL,
	digest   BLOB NOT NULL
) STRICT;
CREATE INDEX exchanges_by_digest ON exchanges (digest, captured);

-- Apart from the metadata, so that a list never reads a body.
CREATE TABLE messages (
	id       INTEGER PRIMARY KEY,
	note     TEXT NOT NULL,
	request  BLOB,
	response BLOB
) STRICT;

-- Burp's history as last seen, in Burp's order.
CREATE TABLE burp_rows (
	position INTEGER PRIMARY KEY,
	request  INTEGER NOT NULL,
	response INTEGER NOT NULL,
	exchange INTEGER NOT NULL
) STRICT;`, `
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
CREATE INDEX sightings_by_handle ON sightings (handle);`, `
-- The requests that belay sent through Burp's listener.
CREATE TABLE proxied (
	exchange INTEGER PRIMARY KEY,
	line     BLOB NOT NULL, -- the method and the start of the path
	pulled   INTEGER NOT NULL DEFAULT 0 -- it has come back in Burp's history
) STRICT;
CREATE INDEX proxied_by_line ON proxied (line, pulled);`, `
-- The method and the start of the path, by which a partial exchange and its whole version meet.
ALTER TABLE exchanges ADD COLUMN endpoint BLOB
	AS (substr(CAST(method || ' ' || path AS BLOB), 1, min(100, instr(CAST(method || ' ' || path || '?' AS BLOB), x'3f') - 1)));
CREATE INDEX exchanges_partial ON exchanges (endpoint) WHERE partial;
CREATE INDEX exchanges_unpulled ON exchanges (endpoint) WHERE NOT pulled AND NOT partial AND captured IS NOT NULL AND source != 'belay';

CREATE TABLE watched_files (path TEXT PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL) STRICT, WITHOUT ROWID;`, `
-- Equal items of one source are told apart by copy, which counts them.
CREATE TABLE socket_messages (
	id        INTEGER PRIMARY KEY,
	digest    BLOB NOT NULL,
	copy      INTEGER NOT NULL,
	exchange  INTEGER NOT NULL, -- the handshake, or 0
	direction TEXT NOT NULL,
	partial   INTEGER NOT NULL,
	note      TEXT NOT NULL,
	payload   BLOB,
	UNIQUE (digest, copy)
) STRICT;

CREATE TABLE issues (
	id          INTEGER PRIMARY KEY,
	digest      BLOB NOT NULL,
	copy        INTEGER NOT NULL,
	name        TEXT NOT NULL,
	severity    TEXT NOT NULL,
	confidence  TEXT NOT NULL,
	host        TEXT NOT NULL,
	port        INTEGER NOT NULL,
	tls         INTEGER NOT NULL,
	path        TEXT NOT NULL,
	detail      TEXT NOT NULL,
	remediation TEXT NOT NULL,
	exchanges   BLOB NOT NULL, -- their ids, in JSON
	UNIQUE (digest, copy)
) STRICT;

-- Burp's Organizer.
CREATE TABLE inbox (
	id       INTEGER PRIMARY KEY,
	number   INTEGER NOT NULL,
	digest   BLOB NOT NULL, -- of the start of the request
	exchange INTEGER NOT NULL,
	status   TEXT NOT NULL,
	note     TEXT NOT NULL,
	backlog  INTEGER NOT NULL,
	UNIQUE (number, digest)
) STRICT;

-- A model's notes, and the mode that it wrote each under.
CREATE TABLE annotations (id INTEGER PRIMARY KEY, annotation TEXT NOT NULL, annotation_mode TEXT NOT NULL) STRICT;`, `
-- For a replay: the captured request that the draft edits, as the model could see it.
ALTER TABLE messages ADD COLUMN draft_base TEXT NOT NULL DEFAULT '';`, `
-- How often each run of 512 ids has been altered, so that an Index reads only those again.
CREATE TABLE altered (shelf INTEGER PRIMARY KEY, times INTEGER NOT NULL) STRICT;
CREATE TRIGGER count_update AFTER UPDATE OF time, source, host, port, tls, guessed, method, path, status, type, size, partial, digest ON exchanges BEGIN
	INSERT INTO altered VALUES (old.id / 512, 1) ON CONFLICT DO UPDATE SET times = times + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON exchanges BEGIN
	INSERT INTO altered VALUES (old.id / 512, 1) ON CONFLICT DO UPDATE SET times = times + 1;
END;`, `
-- New exchanges are queued by their ids instead. With a trigger, each insert copies every page that it changes.
DROP TRIGGER learn_new;
INSERT INTO properties SELECT 'queued', ifnull(max(id), 0) FROM exchanges;`, `
-- AUTOINCREMENT, because a chat's lock is named after its id.
CREATE TABLE chats (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	title   TEXT NOT NULL DEFAULT '',
	profile TEXT NOT NULL DEFAULT '',
	draft   TEXT NOT NULL DEFAULT '',
	turns   INTEGER NOT NULL DEFAULT 0,
	updated INTEGER NOT NULL,          -- Unix milliseconds, of the last message
	used    INTEGER NOT NULL DEFAULT 0 -- highest in the chat that a restart returns to
) STRICT;
CREATE INDEX chats_by_use ON chats (used);
CREATE TABLE chat_entries (id INTEGER PRIMARY KEY, chat INTEGER NOT NULL, data BLOB NOT NULL, quote BLOB) STRICT;
CREATE INDEX chat_entries_by_chat ON chat_entries (chat);
CREATE TABLE chat_cites (entry INTEGER, exchange INTEGER, PRIMARY KEY (entry, exchange)) STRICT, WITHOUT ROWID;

-- The digest stays while the exchange may yet come from Burp's history.
CREATE TABLE forgotten (id INTEGER PRIMARY KEY, digest BLOB) STRICT;
CREATE INDEX forgotten_by_digest ON forgotten (digest) WHERE digest IS NOT NULL;`, `
CREATE TABLE findings (
	id         INTEGER PRIMARY KEY AUTOINCREMENT,
	key        BLOB NOT NULL UNIQUE,
	host       TEXT NOT NULL,
	port       INTEGER NOT NULL,
	tls        INTEGER NOT NULL,
	state      TEXT NOT NULL,
	found      INTEGER NOT NULL, -- Unix milliseconds
	count      INTEGER NOT NULL DEFAULT 0, -- of its occurrences
	rated      INTEGER,          -- the tester's severity
	confidence INTEGER NOT NULL DEFAULT -1,
	severity   INTEGER,
	cwe        INTEGER,
	title      TEXT,
	path       TEXT,
	observed   TEXT,
	supposed   TEXT,
	steps      BLOB,             -- in JSON
	fix        TEXT,
	source     TEXT,
	written_in TEXT
) STRICT;
CREATE TABLE occurrences (exchange INTEGER, finding INTEGER, PRIMARY KEY (exchange, finding)) STRICT, WITHOUT ROWID;
CREATE TABLE evidence (finding INTEGER NOT NULL, exchange INTEGER NOT NULL, part TEXT NOT NULL, quote BLOB, UNIQUE (finding, exchange, part, quote)) STRICT;

-- A finding goes with the last exchange that shows it.
CREATE TRIGGER forget_findings AFTER DELETE ON exchanges BEGIN
	DELETE FROM evidence WHERE finding IN (SELECT finding FROM occurrences WHERE exchange = old.id) AND exchange = old.id;
	DELETE FROM findings WHERE id IN (SELECT finding FROM occurrences WHERE exchange = old.id) AND count = 1;
	UPDATE findings SET count = count - 1 WHERE id IN (SELECT finding FROM occurrences WHERE exchange = old.id);
	DELETE FROM occurrences WHERE exchange = old.id;
END;`, `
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
END;`, `
-- The rating that an issue's finding last had from it, and whether the tester has given a verdict, which Burp's never replaces.
ALTER TABLE issues ADD COLUMN adopted TEXT NOT NULL DEFAULT '';
CREATE INDEX issues_unadopted ON issues (id) WHERE adopted != severity || ' ' || confidence;
ALTER TABLE findings ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;`, `
-- The hash of each redacted prompt that the model scan has had answered.
CREATE TABLE model_scans (prompt BLOB, exchange INTEGER, PRIMARY KEY (prompt, exchange)) STRICT, WITHOUT ROWID;
CREATE INDEX model_scans_by_exchange ON model_scans (exchange);
CREATE TRIGGER forget_model_scans AFTER DELETE ON exchanges BEGIN
	DELETE FROM model_scans WHERE exchange = old.id;
END;`, `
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
INSERT INTO properties SELECT 'scrub.drafts', randomblob(8) FROM sqlite_sequence WHERE name = 'chats';`,
	}
}
