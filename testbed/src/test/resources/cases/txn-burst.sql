-- A burst of small and large rows of several types, fast enough to travel in packs, with cascades and a keyless table among them.
-- expect: same
CREATE TABLE p (id INT PRIMARY KEY, b LONGBLOB, s TEXT, f FLOAT, j JSON);
CREATE TABLE c (p INT, s VARCHAR(9), FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE);
-- stream
SET cte_max_recursion_depth = 10000;
INSERT INTO p WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 6000)
  SELECT n, IF(n % 1000 = 0, REPEAT(RANDOM_BYTES(100), n * 2), UNHEX(HEX(n))), ELT(1 + n % 6, '=', '|', 't1:', '-', '🦊\0"'), -n / 7, JSON_ARRAY(n)
  FROM s;
INSERT INTO c SELECT id, s FROM p;
UPDATE p SET s = IF(id % 2, s, NULL), f = -f;
UPDATE p SET id = -id WHERE id % 100 = 1;
DELETE FROM p WHERE id % 100 = 2;
DELETE FROM c WHERE p % 100 = 3;
