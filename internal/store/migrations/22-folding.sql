-- A check's findings fold if they have one cause and one endpoint. The cause is as finding.CauseOf gives it, or empty for a
-- finding with no path. The sample is an exchange with the finding's path, or 0.
ALTER TABLE findings ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN sample INTEGER NOT NULL DEFAULT 0;
CREATE INDEX findings_by_cause ON findings (path, cause) WHERE cause != '';
-- The version of the local checks that wrote the finding's texts, or 0 if they did not.
ALTER TABLE findings ADD COLUMN local_version INTEGER NOT NULL DEFAULT 0;

UPDATE findings SET local_version = 1 WHERE source = 'check' AND NOT EXISTS (
	SELECT 1 FROM evidence JOIN exchanges ON exchanges.id = exchange WHERE finding = findings.id AND exchanges.source = 'belay');
UPDATE findings SET (cause, sample) = (
		CASE cwe WHEN 639 THEN 'idor ' || first.method WHEN 306 THEN 'no-login ' || first.method ELSE '* contact details' END, first.exchange)
	FROM (SELECT finding, exchange, method, min(evidence.id) FROM evidence JOIN exchanges ON exchanges.id = exchange GROUP BY finding) AS first
	WHERE first.finding = findings.id AND source = 'check' AND local_version = 0 AND cwe IN (639, 306, 359);

-- The further keys of a finding, and the ids of the findings that were folded into it.
CREATE TABLE folded (key BLOB PRIMARY KEY, id INTEGER, finding INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX folded_by_id ON folded (id) WHERE id IS NOT NULL;
CREATE INDEX folded_by_finding ON folded (finding);
CREATE TRIGGER forget_folded AFTER DELETE ON findings BEGIN
	DELETE FROM folded WHERE finding = old.id;
END;

-- A lead whose first exchange is forgotten is settled on another.
CREATE TRIGGER forget_trials BEFORE DELETE ON exchanges BEGIN
	UPDATE findings SET trial_exchange = ifnull((SELECT min(exchange) FROM evidence WHERE finding = findings.id AND exchange != old.id), 0)
		WHERE id IN (SELECT finding FROM occurrences WHERE exchange = old.id) AND local_version AND trial_exchange = old.id;
END;
