-- The list of findings shows the last retest, so a retest is a change of its finding.
CREATE TRIGGER note_retest AFTER INSERT ON retests BEGIN
	INSERT INTO finding_changes SELECT new.finding, value FROM properties WHERE name = 'revision'
		ON CONFLICT DO UPDATE SET revision = excluded.revision;
END;

-- A retest finds a whole fixed only if it finds all that it then includes fixed, so each of those parts gets the outcome too.
-- A verdict with no exchange overrules no retest of a part.
CREATE TRIGGER fix_parts AFTER INSERT ON retests WHEN new.fixed BEGIN
	INSERT INTO retests (finding, time, fixed, exchange)
		SELECT part.id, new.time, 1, new.exchange
		FROM findings AS whole, json_each(nullif(CAST(whole.includes AS TEXT), '')) AS included
		JOIN findings AS part ON part.id = included.value
		WHERE whole.id = new.finding AND NOT part.edited
		AND ifnull((SELECT NOT fixed AND new.exchange != 0 FROM retests WHERE finding = part.id
			ORDER BY time DESC, rowid DESC LIMIT 1), 1);
END;
