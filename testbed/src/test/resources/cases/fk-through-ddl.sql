-- Cascades begin and end with the DDL that adds and drops them, and follow a parent and its column through renames.
-- expect: same
CREATE TABLE p (id INT PRIMARY KEY);
CREATE TABLE c (id INT PRIMARY KEY, p INT);
INSERT INTO p VALUES (1), (2), (3), (4), (5), (6), (7);
INSERT INTO c SELECT id, id FROM p;
-- stream
ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE;
DELETE FROM p WHERE id = 1;
RENAME TABLE p TO q;
DELETE FROM q WHERE id = 2;
ALTER TABLE q RENAME COLUMN id TO code;
ALTER TABLE q ADD first INT FIRST;
DELETE FROM q WHERE code = 3;
ALTER TABLE c RENAME TO d;
DELETE FROM q WHERE code = 4;
ALTER TABLE d DROP FOREIGN KEY d_ibfk_1;
DELETE FROM q WHERE code = 5;
SET foreign_key_checks = 0;
CREATE TABLE early (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES late (id) ON DELETE CASCADE);
CREATE TABLE late (id INT PRIMARY KEY);
INSERT INTO early VALUES (1), (2), (3);
INSERT INTO late VALUES (1), (2), (3);
TRUNCATE late;
DROP TABLE late;
CREATE TABLE late (id INT PRIMARY KEY);
INSERT INTO late VALUES (1), (2);
SET foreign_key_checks = 1;
DELETE FROM late WHERE id = 1;
