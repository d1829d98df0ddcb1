-- DDL whose result only the source knows, and more DDL on its heels.
-- expect: same
-- copied again: numbered, moved, random, child
CREATE TABLE numbered (v INT);
CREATE TABLE random (id INT PRIMARY KEY);
CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES random (id));
INSERT INTO numbered VALUES (3), (1), (1);
INSERT INTO random VALUES (1), (2);
INSERT INTO child VALUES (1);
-- stream
ALTER TABLE numbered ADD id INT AUTO_INCREMENT PRIMARY KEY;
INSERT INTO numbered (v) VALUES (7);
RENAME TABLE numbered TO moved;
ALTER TABLE moved ADD w INT DEFAULT 5;
ALTER TABLE random ADD n INT AUTO_INCREMENT UNIQUE;
ALTER TABLE random RENAME COLUMN id TO code;
INSERT INTO child VALUES (2);
