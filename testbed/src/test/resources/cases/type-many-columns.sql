-- A table of a thousand columns, so that counts and bitmaps in its events take several bytes.
-- expect: same
SET group_concat_max_len = 100000;
SELECT CONCAT('CREATE TABLE t (id INT PRIMARY KEY, ', GROUP_CONCAT(
    'c', n, ' ', ELT(1 + n % 4, 'TINYINT UNSIGNED DEFAULT 200', 'VARCHAR(2) CHARSET latin1 DEFAULT ''é''', 'DATE', 'SMALLINT DEFAULT -1')
    ORDER BY n), ')')
  INTO @text FROM (WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s) s;
PREPARE making FROM @text;
EXECUTE making;
INSERT INTO t (id) VALUES (1), (2);
-- stream
INSERT INTO t (id, c998, c999) VALUES (3, '2020-02-29', NULL);
UPDATE t SET c996 = 255, c1 = NULL WHERE id = 1;
DELETE FROM t WHERE id = 2;
