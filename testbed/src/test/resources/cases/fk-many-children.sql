-- More children than the sink reads at once, under a latin1 key that changes only in case and is then deleted.
-- expect: same
CREATE TABLE p (name VARCHAR(5) PRIMARY KEY) CHARSET latin1;
CREATE TABLE c (name VARCHAR(5), n INT, PRIMARY KEY (name, n), FOREIGN KEY (name) REFERENCES p (name) ON UPDATE CASCADE ON DELETE CASCADE) CHARSET latin1;
CREATE TABLE g (id INT PRIMARY KEY, name VARCHAR(5), n INT, FOREIGN KEY (name, n) REFERENCES c (name, n) ON UPDATE CASCADE ON DELETE SET NULL) CHARSET latin1;
INSERT INTO p VALUES ('é'), ('z');
SET cte_max_recursion_depth = 6000;
INSERT INTO c WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 5100) SELECT name, n FROM p, s;
INSERT INTO g SELECT IF(name = 'z', -n, n), name, n FROM c WHERE n % 50 < 2;
-- stream
-- MySQL 9.6 itself fails this update.
UPDATE p SET name = 'É' WHERE name = 'é' /*!90600 AND FALSE */;
DELETE FROM p WHERE name = 'z';
