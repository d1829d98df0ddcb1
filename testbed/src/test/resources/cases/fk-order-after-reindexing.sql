-- The parent's indexes change places, and with them the two foreign keys that act on one column.
-- expect: same
CREATE TABLE a (id INT PRIMARY KEY, x INT, y INT, UNIQUE kx (x), UNIQUE ky (y));
CREATE TABLE c (id INT PRIMARY KEY, v INT, FOREIGN KEY (v) REFERENCES a (x) ON DELETE CASCADE,
  FOREIGN KEY (v) REFERENCES a (y) ON DELETE SET NULL);
INSERT INTO a VALUES (1, 1, 1), (2, 2, 2);
INSERT INTO c VALUES (1, 1), (2, 2);
-- stream
DELETE FROM a WHERE id = 1;
ALTER TABLE a ADD UNIQUE later (x);
ALTER TABLE a DROP INDEX kx;
DELETE FROM a WHERE id = 2;
