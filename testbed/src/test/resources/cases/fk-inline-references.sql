-- MySQL 8 ignores REFERENCES in a column's definition, and later versions make a foreign key of it. The target does as the source did.
-- expect: same
CREATE TABLE owner (id INT PRIMARY KEY);
CREATE TABLE pet (id INT PRIMARY KEY);
INSERT INTO owner VALUES (1), (2), (3);
INSERT INTO pet VALUES (1), (2);
-- stream
ALTER TABLE pet ADD COLUMN owner INT REFERENCES owner (id) ON DELETE CASCADE AFTER id, ADD vet INT REFERENCES owner (id) FIRST;
ALTER TABLE pet ADD (sitter INT REFERENCES owner (id) ON DELETE SET NULL, age INT);
CREATE TABLE toy (id INT PRIMARY KEY, pet INT NOT NULL REFERENCES pet (id) ON DELETE CASCADE, name VARCHAR(9));
UPDATE pet SET owner = id, sitter = 3;
INSERT INTO toy VALUES (1, 1, 'ball'), (2, 2, 'bone');
DELETE FROM owner WHERE id IN (1, 3);
