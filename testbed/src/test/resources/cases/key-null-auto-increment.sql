-- Copied rows hold NULL and 0 in a nullable AUTO_INCREMENT column, with and without a key.
-- expect: same
set session sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
create table keyed (id int primary key, seq int auto_increment null, seen timestamp(6) default now(6) on update now(6), unique key (seq));
create table keyless (v int, seq int auto_increment null, key (seq));
insert into keyed (id, seq) values (1, 0), (2, null), (3, null), (4, null);
insert into keyless (v) values (1), (1), (2);
update keyed set seq = null where id in (2, 3);
update keyless set seq = null where v = 1;
-- stream
update keyed set id = 9 where id = 2;
update keyless set seq = null;
delete from keyless where v = 1 limit 1;
