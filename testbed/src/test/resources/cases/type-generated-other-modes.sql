-- Stored columns whose values depend on two other flags of sql_mode.
-- expect: same
-- lenient
create table log (id int primary key, at datetime(3), whole datetime as (at) stored);
create table code (id int primary key, c char(5), width int as (char_length(c)) stored);
set session sql_mode = 'TIME_TRUNCATE_FRACTIONAL,PAD_CHAR_TO_FULL_LENGTH';
insert into log (id, at) values (1, '2020-01-01 00:00:00.900');
insert into code (id, c) values (1, 'ab');
-- stream
insert into log (id, at) values (2, '2020-01-01 00:00:00.900');
insert into code (id, c) values (2, 'ab');
set session sql_mode = 'TIME_TRUNCATE_FRACTIONAL,PAD_CHAR_TO_FULL_LENGTH';
update log set at = '2021-01-01 00:00:00.700' where id = 1;
insert into code (id, c) values (3, 'a');
