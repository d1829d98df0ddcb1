-- A foreign key to columns that are not unique acts when any one of the parent rows changes, even in a table with no key.
-- expect: same
/*!80400 SET restrict_fk_on_non_standard_key = OFF */;
CREATE TABLE root (id INT PRIMARY KEY);
CREATE TABLE p (root INT, code INT, KEY (root, code), KEY (code), FOREIGN KEY (root) REFERENCES root (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE c (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES p (code) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE d (id INT PRIMARY KEY, root INT, code INT, FOREIGN KEY (root, code) REFERENCES p (root, code) ON DELETE SET NULL ON UPDATE CASCADE);
INSERT INTO root VALUES (1), (2), (3);
INSERT INTO p VALUES (1, 1), (1, 1), (2, 1), (2, 2), (2, 2), (3, 3), (3, 3), (3, 4), (3, NULL);
INSERT INTO c VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, NULL);
INSERT INTO d VALUES (1, 1, 1), (2, 2, 1), (3, 2, 2), (4, 3, 3), (5, 3, 4), (6, 3, NULL);
-- stream
DELETE FROM root WHERE id = 1;
UPDATE p SET code = 20 WHERE code = 2 LIMIT 1;
-- MySQL 9.6 itself fails this update.
UPDATE root SET id = 30 WHERE id = 3 /*!90600 AND FALSE */;
DELETE FROM p WHERE code = 3 LIMIT 1;
