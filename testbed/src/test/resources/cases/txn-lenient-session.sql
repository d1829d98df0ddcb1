-- Values that a lenient session stored and a strict one would refuse: high bytes in ascii, a zero date beside a check, a division by zero.
-- expect: same
SET sql_mode = '';
CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(4) CHARSET ascii, d DATE NOT NULL, n INT, q INT AS (10 DIV n) STORED,
  cut VARCHAR(2) AS (CONCAT(n, n, n)) STORED, f FLOAT(4,2), z INT(4) ZEROFILL, CHECK (d < '2100-01-01'));
INSERT INTO t (id, a, d, n, f, z) VALUES (1, _ascii'ab', 0, 0, 1000, 7), (2, _binary x'E9FF', '2020-00-00', 12, -1000, -1);
-- stream
SET sql_mode = '';
INSERT INTO t (id, a, d, n, f, z) SELECT id + 2, a, d, n, f, z FROM t;
UPDATE t SET z = z + 1;
