-- STR_TO_DATE in a generated column keeps the sql_mode in which the server opened the table, so one table can hold both results.
-- expect: same
-- lenient
CREATE TABLE keyed (id INT PRIMARY KEY, typed VARCHAR(10), day DATE AS (STR_TO_DATE(typed, '%Y-%m-%d')) STORED);
CREATE TABLE keyless LIKE keyed;
ALTER TABLE keyless DROP PRIMARY KEY;
INSERT IGNORE INTO keyed (id, typed) VALUES (1, '0000-00-00'), (2, '2020-00-01');
INSERT IGNORE INTO keyless (id, typed) VALUES (1, '0000-00-00');
-- stream
SET sql_mode = '';
FLUSH LOCAL TABLES keyed, keyless;
INSERT INTO keyed (id, typed) VALUES (3, '0000-00-00'), (4, '2020-00-01');
INSERT INTO keyless (id, typed) VALUES (2, '0000-00-00');
SET sql_mode = DEFAULT;
FLUSH LOCAL TABLES keyed, keyless;
INSERT IGNORE INTO keyed (id, typed) VALUES (5, '0000-00-00');
INSERT IGNORE INTO keyless (id, typed) VALUES (3, '0000-00-00');
