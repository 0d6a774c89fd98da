package store

const migrationForget = `
-- Counts the times that belay forget has changed a chat, so that a belay which has it open reads it again.
ALTER TABLE chats ADD COLUMN revised INTEGER NOT NULL DEFAULT 0;

-- The WebSocket messages and scanner issues that were forgotten, so that Burp's copies are not stored again.
CREATE TABLE forgotten_items (digest BLOB, copy INTEGER, PRIMARY KEY (digest, copy)) STRICT, WITHOUT ROWID;

-- Earlier formats left each old draft in the file's free space.
INSERT INTO properties SELECT 'scrub.drafts', randomblob(8) FROM sqlite_sequence WHERE name = 'chats';
`
