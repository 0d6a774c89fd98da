ALTER TABLE findings ADD COLUMN impact TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN cvss TEXT NOT NULL DEFAULT '';
-- The tester has edited the finding, or approved a model's write-up of it. No scan changes its texts or its evidence any more.
ALTER TABLE findings ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
-- The tester has confirmed the finding since a model last wrote in it.
ALTER TABLE findings ADD COLUMN adopted INTEGER NOT NULL DEFAULT 0;
UPDATE findings SET adopted = 1 WHERE state = 'confirmed';
-- What models wrote in an edited finding, with its provenance, in JSON.
ALTER TABLE findings ADD COLUMN drafts BLOB NOT NULL DEFAULT x'';
-- The ids of the findings that the tester reports as parts of this one, in JSON.
ALTER TABLE findings ADD COLUMN includes BLOB NOT NULL DEFAULT x'';
-- An edit that was refused, as the tester left it, until they mend or drop it.
ALTER TABLE findings ADD COLUMN unsaved TEXT NOT NULL DEFAULT '';
CREATE INDEX findings_open ON findings (state) WHERE state = 'open';

-- Evidence gains a caption, and an id that gives its order.
CREATE TABLE old_evidence AS SELECT * FROM evidence ORDER BY rowid;
DROP TABLE evidence;
CREATE TABLE evidence (
	id       INTEGER PRIMARY KEY,
	finding  INTEGER NOT NULL,
	exchange INTEGER NOT NULL,
	part     TEXT NOT NULL,
	quote    BLOB,
	caption  TEXT NOT NULL DEFAULT '',
	UNIQUE (finding, exchange, part, quote)
) STRICT;
INSERT INTO evidence (finding, exchange, part, quote) SELECT * FROM old_evidence ORDER BY rowid;
DROP TABLE old_evidence;

-- The store's revision when each finding was last added, changed or deleted, so that a list need read only those.
CREATE TABLE finding_changes (finding INTEGER PRIMARY KEY, revision INTEGER NOT NULL) STRICT;
CREATE TRIGGER note_added_finding AFTER INSERT ON findings BEGIN
	INSERT INTO finding_changes SELECT new.id, value FROM properties WHERE name = 'revision'
		ON CONFLICT DO UPDATE SET revision = excluded.revision;
END;
CREATE TRIGGER note_changed_finding AFTER UPDATE ON findings BEGIN
	INSERT INTO finding_changes SELECT new.id, value FROM properties WHERE name = 'revision'
		ON CONFLICT DO UPDATE SET revision = excluded.revision WHERE revision != excluded.revision;
END;
CREATE TRIGGER note_deleted_finding AFTER DELETE ON findings BEGIN
	INSERT INTO finding_changes SELECT old.id, value FROM properties WHERE name = 'revision'
		ON CONFLICT DO UPDATE SET revision = excluded.revision;
END;

-- The report's title and summary, as the tester wrote them. It has no row until they have.
CREATE TABLE report (id INTEGER PRIMARY KEY CHECK (id = 1), title TEXT NOT NULL, summary TEXT NOT NULL) STRICT;
