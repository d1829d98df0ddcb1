-- On a lenient server, a row for which an indexed expression warns is deleted.
-- expect: same
-- lenient
set session sql_mode = 'NO_ENGINE_SUBSTITUTION';
create table item (id int primary key, txt varchar(20), key ((cast(txt as unsigned))));
insert into item values (1, 'n/a');
-- stream
set session sql_mode = 'NO_ENGINE_SUBSTITUTION';
delete from item;
