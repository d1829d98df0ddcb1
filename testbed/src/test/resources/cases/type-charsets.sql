-- Legacy and wide character sets, with second bytes that look like a backslash or a quote, as values and as keys.
-- expect: same
CREATE TABLE t (
  id INT PRIMARY KEY, sj VARCHAR(9) CHARSET sjis, gb CHAR(9) CHARSET gbk, b5 TEXT CHARSET big5,
  g18 VARCHAR(9) CHARSET gb18030, u2 CHAR(9) CHARSET ucs2, u16 CHAR(9) CHARSET utf16, le CHAR(9) CHARSET utf16le,
  u32 CHAR(99) CHARSET utf32, l1 VARCHAR(9) CHARSET latin1, cp VARCHAR(9) CHARSET cp932, ko TINYTEXT CHARSET koi8r);
CREATE TABLE k (u VARCHAR(9) CHARSET utf16, s CHAR(3) CHARSET sjis, n INT, PRIMARY KEY (u, s));
INSERT INTO t VALUES
  (1, x'955C', x'815C', x'A45C', x'90308130', 'é ', '🦊 ', '🦊', ' 🦊', x'818D8F909D80FF', x'ED40FA5C8790', 'ёж'),
  (2, '', '', '', '', '', '', '', '', '', '', ''), (3, '\\', '''', '\0', '€', x'2000', x'2020', x'2020', x'00002020', x'00', x'5C', x'FF');
INSERT INTO k VALUES ('🦊', x'955C', 1), ('a', 'a', 2), ('a\t', '', 3);
-- stream
INSERT INTO t SELECT id + 10, sj, gb, b5, g18, u2, u16, le, u32, l1, cp, ko FROM t;
UPDATE t SET id = id + 100 WHERE id < 3;
UPDATE k SET u = 'A', s = 'A' WHERE n = 2;
DELETE FROM k WHERE n = 1;
