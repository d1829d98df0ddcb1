-- A NOT NULL generated column whose expression gives NULL. INSERT IGNORE stores the type's empty value.
-- expect: same
-- lenient
CREATE TABLE parcel (id INT PRIMARY KEY, grams INT, kilos INT AS (grams DIV 1000) STORED NOT NULL);
INSERT INTO parcel (id, grams) VALUES (1, 2000);
-- stream
INSERT IGNORE INTO parcel (id, grams) VALUES (2, NULL);
