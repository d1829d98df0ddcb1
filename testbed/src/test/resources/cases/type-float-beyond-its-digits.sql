-- Columns that hold more than their digits allow, when copied, changed, and in keys.
-- expect: same
-- lenient
CREATE TABLE wide (id INT PRIMARY KEY, d DOUBLE(12,2), f FLOAT(12,2) UNSIGNED);
INSERT INTO wide VALUES (1, 12.5, 1), (2, 250000.75, 250000.75), (3, -250000.75, 9999.99), (4, 300000, 10000);
CREATE TABLE keyed (
  id INT PRIMARY KEY, d DOUBLE(6,2) UNIQUE, f FLOAT(6,2) UNSIGNED, e ENUM('a', 'b') DEFAULT 'b', note VARCHAR(9),
  changed TIMESTAMP DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);
CREATE TABLE by_total (d DOUBLE(6,2) PRIMARY KEY, j JSON);
CREATE TABLE keyless (d DOUBLE(6,2), f FLOAT(6,2) UNSIGNED);
INSERT INTO keyed (id, d, f) SELECT * FROM wide;
INSERT INTO by_total SELECT d, JSON_ARRAY(DATE '2024-02-29') FROM wide;
INSERT INTO keyless SELECT d, f FROM wide;
-- stream
UPDATE keyed SET note = 'changed';
UPDATE by_total SET j = '1';
DELETE FROM by_total WHERE d < -10000;
INSERT INTO keyless SELECT d, f FROM wide;
DELETE FROM keyless WHERE d > 260000 LIMIT 1;
