-- A table with repeated labels has a deferred index and a counter to raise, and a row holds the second of the labels.
-- expect: same
-- lenient
set session sql_mode = '';
create table shirt (id int auto_increment primary key, size enum('s', 'S'), tags set('a', 'a'), key (size));
insert into shirt values (1, 2, 2), (2, 0, 3), (50, 1, 0);
delete from shirt where id = 50;
-- stream
update shirt set size = 2 where id = 2;
begin; insert into shirt values (90, 1, 1); rollback;
