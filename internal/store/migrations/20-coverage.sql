-- What has been run on an exchange: an active check by its name, or 'access'. Checks that ran before their names were kept are 'checks'.
CREATE TABLE tested (exchange INTEGER, name TEXT, PRIMARY KEY (exchange, name)) STRICT, WITHOUT ROWID;
INSERT INTO tested SELECT exchange, 'checks' FROM probed;
INSERT OR IGNORE INTO tested SELECT exchange, 'access' FROM access_cells WHERE sent != 0;
DROP TRIGGER forget_probed;
DROP TABLE probed;
CREATE TRIGGER forget_tested AFTER DELETE ON exchanges BEGIN
	DELETE FROM tested WHERE exchange = old.id;
END;
CREATE TRIGGER test_new_cell AFTER INSERT ON access_cells WHEN new.sent != 0 BEGIN
	INSERT INTO tested VALUES (new.exchange, 'access') ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER test_changed_cell AFTER UPDATE OF sent ON access_cells WHEN new.sent != 0 BEGIN
	INSERT INTO tested VALUES (new.exchange, 'access') ON CONFLICT DO NOTHING;
END;

-- The active check that proved a finding or would settle it, with the input and the exchange that it takes.
ALTER TABLE findings ADD COLUMN trial_check TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN trial_input TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN trial_exchange INTEGER NOT NULL DEFAULT 0;

CREATE TABLE retests (
	finding  INTEGER NOT NULL,
	time     INTEGER NOT NULL, -- Unix milliseconds
	fixed    INTEGER NOT NULL,
	exchange INTEGER NOT NULL  -- the request whose answer decided it
) STRICT;
CREATE INDEX retests_by_finding ON retests (finding);
CREATE TRIGGER forget_retests AFTER DELETE ON findings BEGIN
	DELETE FROM retests WHERE finding = old.id;
END;
