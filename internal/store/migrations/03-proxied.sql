-- The requests that belay sent through Burp's listener.
CREATE TABLE proxied (
	exchange INTEGER PRIMARY KEY,
	line     BLOB NOT NULL, -- the method and the start of the path
	pulled   INTEGER NOT NULL DEFAULT 0 -- it has come back in Burp's history
) STRICT;
CREATE INDEX proxied_by_line ON proxied (line, pulled);
