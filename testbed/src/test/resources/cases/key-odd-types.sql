-- Keys of BIT, YEAR, TIME, TIMESTAMP, DECIMAL, DOUBLE and a stored generated column, and one that ignores case and accents.
-- expect: same
SET sql_mode = '', time_zone = '+03:30';
CREATE TABLE a (b BIT(64), y YEAR, t TIME(3), ts TIMESTAMP(6) NOT NULL, d DECIMAL(30,9), f DOUBLE, v INT, PRIMARY KEY (b, y, t, ts, d, f));
CREATE TABLE g (x INT NOT NULL, k INT AS (x * 2) STORED, v INT, PRIMARY KEY (k));
CREATE TABLE w (k VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, v INT);
INSERT INTO a VALUES (~0, 0, '-00:00:00.001', 0, -0.000000001, 1e-308, 1), (0, 2155, '838:59:59', '2038-01-19 06:44:07.999999', 1e20, -0.1, 2);
INSERT INTO g (x, v) VALUES (1, 1), (2, 2);
INSERT INTO w VALUES ('e', 1), ('ss', 2), ('x', 3);
-- stream
SET sql_mode = '';
INSERT INTO a SELECT 1 << 63, 1901, t, ts, d, f, v + 2 FROM a;
UPDATE a SET f = f * 3 WHERE v IN (1, 4);
DELETE FROM a WHERE v IN (2, 3);
UPDATE g SET x = x + 1 ORDER BY x DESC;
BEGIN;
UPDATE w SET k = 'É' WHERE v = 1;
DELETE FROM w WHERE v = 3;
INSERT INTO w VALUES ('X ', 4);
UPDATE w SET k = 'è  ' WHERE v = 1;
COMMIT;
