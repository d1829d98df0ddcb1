-- Defaults that an ALTER fills in, and values that it converts, depend on its session.
-- expect: same
CREATE TABLE t (id INT PRIMARY KEY, at DATETIME, word VARCHAR(10));
INSERT INTO t VALUES (1, '2020-06-01 12:00:00', 'truncated'), (2, NULL, NULL);
-- stream
SET time_zone = '+05:45', timestamp = 1700000000.123456;
ALTER TABLE t ADD made DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6), ADD due TIMESTAMP NOT NULL DEFAULT '2030-01-01 00:00:00';
ALTER TABLE t MODIFY at TIMESTAMP NULL;
SET timestamp = DEFAULT, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
/* lead */ aLtEr -- on
  TaBlE "t" MODIFY "word" VARCHAR(3) NOT NULL, ADD zero DATE NOT NULL, ADD slash CHAR(3) DEFAULT 'a\' /*!80000 , ADD shown INT DEFAULT 1 */ /*!99999 , ADD hidden INT */;
SET NAMES latin1;
ALTER TABLE t ADD accent VARCHAR(5) DEFAULT 'é';
INSERT INTO t (id) VALUES (3);
