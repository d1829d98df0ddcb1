-- The steps of an online schema change tool whose shadow table is captured too, with triggers, a view and a routine about.
-- expect: same
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 1), (2, 2);
-- stream
CREATE TABLE _t_new LIKE t;
ALTER TABLE _t_new ADD w INT NOT NULL DEFAULT 9;
CREATE TRIGGER mirror AFTER INSERT ON t FOR EACH ROW REPLACE INTO _t_new (id, v) VALUES (NEW.id, NEW.v);
INSERT INTO t VALUES (3, 3);
INSERT LOW_PRIORITY IGNORE INTO _t_new (id, v) SELECT id, v FROM t LOCK IN SHARE MODE;
ANALYZE TABLE _t_new;
RENAME TABLE t TO _t_old, _t_new TO t;
DROP TABLE IF EXISTS _t_old, never_was;
CREATE VIEW seen AS SELECT * FROM t;
RENAME TABLE seen TO shown;
UPDATE shown SET w = 1 WHERE id = 1;
DROP VIEW shown;
CREATE PROCEDURE wipe() TRUNCATE t;
CREATE TABLE IF NOT EXISTS t (other INT);
CREATE TEMPORARY TABLE t (id INT);
TRUNCATE t;
DROP TABLE t;
OPTIMIZE TABLE t;
INSERT INTO t VALUES (4, 4, 4);
