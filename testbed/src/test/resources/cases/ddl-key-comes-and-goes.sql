-- A table is written by its primary key, by a unique key and as a multiset in turn.
-- expect: same
CREATE TABLE t (a INT NOT NULL PRIMARY KEY, b VARCHAR(5) NOT NULL, f FLOAT, j JSON);
INSERT INTO t VALUES (1, 'a', 0.1, '{"x": 1.0}'), (2, 'b', NULL, NULL);
-- stream
ALTER TABLE t DROP PRIMARY KEY, ADD UNIQUE KEY u (b);
UPDATE t SET a = 1, b = UPPER(b);
ALTER TABLE t MODIFY b VARCHAR(5) NULL;
INSERT INTO t VALUES (1, NULL, 0.1, '[1]'), (1, NULL, 0.1, '[1]'), (1, NULL, 0.1, '[1.0]');
DELETE FROM t WHERE b IS NULL LIMIT 1;
DROP INDEX u ON t;
INSERT INTO t SELECT a, LOWER(b), f, j FROM t;
DELETE FROM t WHERE b = 'a' COLLATE utf8mb4_bin;
SET @n = 0;
UPDATE t SET a = (@n := @n + 1);
ALTER TABLE t ADD PRIMARY KEY (a DESC);
UPDATE t SET a = -a;
