-- The database is dropped and made again with another default charset, and a table returns in another shape.
-- expect: same
CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9));
CREATE TABLE gone (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
INSERT INTO t VALUES (1, 'a');
INSERT INTO gone VALUES (1);
-- stream
SET @name = DATABASE();
SET @text = CONCAT('DROP SCHEMA ', @name);
PREPARE step FROM @text;
EXECUTE step;
SET @text = CONCAT('CREATE DATABASE ', @name, ' CHARSET latin2');
PREPARE step FROM @text;
EXECUTE step;
SET @text = CONCAT('CREATE TABLE ', @name, '.t (v CHAR(3), id BIGINT PRIMARY KEY) SELECT ''ř'' v, 2 id');
PREPARE step FROM @text;
EXECUTE step;
