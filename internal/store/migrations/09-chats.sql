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
CREATE INDEX forgotten_by_digest ON forgotten (digest) WHERE digest IS NOT NULL;
