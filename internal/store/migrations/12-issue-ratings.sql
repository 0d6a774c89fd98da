-- The rating that an issue's finding last had from it, and whether the tester has given a verdict, which Burp's never replaces.
ALTER TABLE issues ADD COLUMN adopted TEXT NOT NULL DEFAULT '';
CREATE INDEX issues_unadopted ON issues (id) WHERE adopted != severity || ' ' || confidence;
ALTER TABLE findings ADD COLUMN judged INTEGER NOT NULL DEFAULT 0;
