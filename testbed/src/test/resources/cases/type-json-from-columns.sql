-- A column that is put into a JSON document keeps its SQL type there, in tables with and without a key.
-- expect: same
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE origin (
  id INT PRIMARY KEY, at TIMESTAMP(3) NULL, day DATE, moment DATETIME, span TIME(6), big BIGINT, u INT UNSIGNED, price DECIMAL(9,2),
  whole DECIMAL(9,0), bits BIT(10), fixed BINARY(3), vary VARBINARY(9), tiny TINYBLOB, plain BLOB, medium MEDIUMBLOB, huge LONGBLOB);
INSERT INTO origin VALUES
  (1, '2024-02-29 01:02:03.456', '2024-02-29', '2024-02-29 01:02:03', '-12:00:00.5', 5000000000, 7, 1.25, 8, 517, 'a', x'00ff', x'80', x'5c27', x'0a', REPEAT(x'fe', 300)),
  (2, '0000-00-00', '0000-00-00', '2023-02-31 00:00:00', '838:59:59', 4294967295, 4294967295, -19.90, -1, 0, '', '', '', '', '', ''),
  (3, '1970-01-02', '2020-00-01', '9999-12-31 23:59:59', '-47:00:00', 4294967296, 0, 0, 0, 1023, 'abc', 'a', NULL, NULL, NULL, NULL);
CREATE TABLE keyed (id INT PRIMARY KEY, j JSON, day JSON AS (j->'$.day') STORED);
INSERT INTO keyed (id, j) SELECT id, JSON_OBJECT(
  'at', at, 'day', day, 'text', CONCAT(day), 'a "key"', JSON_ARRAY(moment, JSON_OBJECT('span', span, 'none', NULL), JSON_ARRAY(), at),
  'numbers', JSON_ARRAY(big, u, price, whole, 1.25e0, CAST('5000000000' AS JSON), JSON_ARRAY(big, u, CAST('5000000000' AS JSON), price)),
  'bytes', JSON_ARRAY(bits, fixed, vary, tiny, plain, medium, huge, 'base64:type15:AP8='))
  FROM origin;
INSERT INTO keyed (id, j) SELECT id + 10, CAST(at AS JSON) FROM origin;
INSERT INTO keyed (id, j) SELECT 21, JSON_ARRAYAGG(at) FROM origin, JSON_TABLE(CONCAT('[0', REPEAT(',0', 700), ']'), '$[*]' COLUMNS (n FOR ORDINALITY)) n;
-- These rows print alike, and differ only by a type.
CREATE TABLE keyless (n INT, j JSON);
INSERT INTO keyless SELECT 1, JSON_ARRAY(day) FROM origin;
INSERT INTO keyless SELECT 1, JSON_ARRAY(CONCAT(day)) FROM origin;
INSERT INTO keyless VALUES (2, JSON_ARRAY(1.5e0)), (2, JSON_ARRAY(1.5)), (2, JSON_ARRAY(1.5e0)), (3, JSON_ARRAY(19.90));
INSERT INTO keyless SELECT 4, j FROM keyed;
-- stream
INSERT INTO keyed (id, j) SELECT id + 100, j FROM keyed;
INSERT INTO keyed (id, j) SELECT n + 1000, JSON_OBJECT('at', at) FROM origin, JSON_TABLE(CONCAT('[0', REPEAT(',0', 150), ']'), '$[*]' COLUMNS (n FOR ORDINALITY)) n WHERE id = 1;
UPDATE keyed SET j = JSON_SET(j, '$.text', DATE '2024-02-29', '$.day', '2024-02-29') WHERE id = 1;
DELETE FROM keyless WHERE n = 1 AND JSON_TYPE(j->'$[0]') = 'STRING';
DELETE FROM keyless WHERE n = 2 AND JSON_TYPE(j->'$[0]') = 'DECIMAL';
UPDATE keyless SET n = n + 10 WHERE n > 2;
