-- A CHAR parent hands its padding down to a VARCHAR child, and the other way round it is lost.
-- expect: same
CREATE TABLE fixed (id CHAR(5) PRIMARY KEY);
CREATE TABLE of_fixed (id INT PRIMARY KEY, p VARCHAR(9), FOREIGN KEY (p) REFERENCES fixed (id) ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE fixed1 (id CHAR(5) PRIMARY KEY) CHARSET latin1;
CREATE TABLE of_fixed1 (id INT PRIMARY KEY, p VARCHAR(9), FOREIGN KEY (p) REFERENCES fixed1 (id) ON UPDATE CASCADE ON DELETE CASCADE) CHARSET latin1;
CREATE TABLE loose (id VARCHAR(5) PRIMARY KEY) COLLATE utf8mb4_general_ci;
CREATE TABLE of_loose (id INT PRIMARY KEY, p CHAR(9), FOREIGN KEY (p) REFERENCES loose (id) ON UPDATE CASCADE ON DELETE CASCADE) COLLATE utf8mb4_general_ci;
INSERT INTO fixed VALUES ('a'), ('b'), ('c'), ('whole');
INSERT IGNORE INTO of_fixed VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'whole'), (5, 'a    '), (6, 'b    '), (7, 'b '), (8, 'c    ');
INSERT INTO fixed1 SELECT * FROM fixed;
INSERT IGNORE INTO of_fixed1 SELECT * FROM of_fixed;
INSERT INTO loose SELECT * FROM fixed;
INSERT IGNORE INTO of_loose SELECT * FROM of_fixed;
-- stream
UPDATE fixed SET id = CASE id WHEN 'a' THEN 'é' WHEN 'b' THEN 'x' WHEN 'whole' THEN 'total' ELSE id END;
DELETE FROM fixed WHERE id IN ('x', 'c');
UPDATE fixed1 SET id = CASE id WHEN 'a' THEN 'é' WHEN 'b' THEN 'x' WHEN 'whole' THEN 'total' ELSE id END;
DELETE FROM fixed1 WHERE id IN ('x', 'c');
UPDATE loose SET id = CASE id WHEN 'a' THEN 'é ' WHEN 'b' THEN 'x' WHEN 'whole' THEN 'total' ELSE id END;
DELETE FROM loose WHERE id IN ('x', 'c');
