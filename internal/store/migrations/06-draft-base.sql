-- For a replay: the captured request that the draft edits, as the model could see it.
ALTER TABLE messages ADD COLUMN draft_base TEXT NOT NULL DEFAULT '';
