-- New exchanges are queued by their ids instead. With a trigger, each insert copies every page that it changes.
DROP TRIGGER learn_new;
INSERT INTO properties SELECT 'queued', ifnull(max(id), 0) FROM exchanges;
