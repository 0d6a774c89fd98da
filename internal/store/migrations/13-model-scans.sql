-- The hash of each redacted prompt that the model scan has had answered.
CREATE TABLE model_scans (prompt BLOB, exchange INTEGER, PRIMARY KEY (prompt, exchange)) STRICT, WITHOUT ROWID;
CREATE INDEX model_scans_by_exchange ON model_scans (exchange);
CREATE TRIGGER forget_model_scans AFTER DELETE ON exchanges BEGIN
	DELETE FROM model_scans WHERE exchange = old.id;
END;
