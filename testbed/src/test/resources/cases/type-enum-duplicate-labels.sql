-- An old ENUM lists a label twice (or twice but for letter case), which a lenient session accepts.
-- expect: same
-- lenient
set session sql_mode = '';
create table shirt (id int primary key, size enum('s', 'm', 'l', 'M'));
insert into shirt values (1, 's'), (2, 'm');
-- stream
insert into shirt values (3, 'l');
