-- The method and the start of the path, by which a partial exchange and its whole version meet.
ALTER TABLE exchanges ADD COLUMN endpoint BLOB
	AS (substr(CAST(method || ' ' || path AS BLOB), 1, min(100, instr(CAST(method || ' ' || path || '?' AS BLOB), x'3f') - 1)));
CREATE INDEX exchanges_partial ON exchanges (endpoint) WHERE partial;
CREATE INDEX exchanges_unpulled ON exchanges (endpoint) WHERE NOT pulled AND NOT partial AND captured IS NOT NULL AND source != 'belay';

CREATE TABLE watched_files (path TEXT PRIMARY KEY, size INTEGER NOT NULL, modified INTEGER NOT NULL) STRICT, WITHOUT ROWID;
