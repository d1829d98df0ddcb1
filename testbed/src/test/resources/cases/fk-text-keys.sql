-- Composite keys that ignore case: a cascade rewrites only the columns that changed, and a change of case alone is one.
-- expect: same
CREATE TABLE p (name VARCHAR(10), n INT, PRIMARY KEY (name, n));
CREATE TABLE c (id INT PRIMARY KEY, name VARCHAR(10), n INT, KEY (name, n), touched TIMESTAMP(6) NOT NULL DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP(6),
  FOREIGN KEY (name, n) REFERENCES p (name, n) ON UPDATE CASCADE ON DELETE SET NULL);
CREATE TABLE keyless (name VARCHAR(10), n INT, twice INT AS (n * 2) VIRTUAL, FOREIGN KEY (name, n) REFERENCES p (name, n) ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE nulled (id INT PRIMARY KEY, name VARCHAR(10), n INT, FOREIGN KEY (name, n) REFERENCES p (name, n) ON UPDATE SET NULL);
INSERT INTO p VALUES ('ann', 1), ('bob', 1), ('cy', 1), ('di', 1);
INSERT INTO c (id, name, n) VALUES (1, 'ANN', 1), (2, 'ánn', 1), (3, 'Bob', 1), (4, 'CY', 1), (5, 'di', NULL), (6, 'DI', 1);
INSERT INTO keyless (name, n) SELECT name, n FROM c UNION ALL SELECT name, n FROM c;
INSERT INTO nulled VALUES (1, 'BOB', 1), (2, 'di', 1);
CREATE TABLE tree (id VARCHAR(5) PRIMARY KEY, up VARCHAR(5), FOREIGN KEY (up) REFERENCES tree (id) ON UPDATE CASCADE);
INSERT INTO tree VALUES ('a', NULL);
-- stream
UPDATE p SET n = 2 WHERE name = 'ann';
UPDATE p SET name = 'BOB' WHERE name = 'bob';
DELETE FROM keyless WHERE name = 'bob' LIMIT 1;
DELETE FROM p WHERE name = 'cy';
UPDATE IGNORE tree SET id = 'A', up = 'a';
