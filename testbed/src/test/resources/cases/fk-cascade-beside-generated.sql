-- A cascade updates a child that has a virtual column before its key, and a stored one that is read back.
-- expect: same
create table p (id int primary key);
create table c (a int, v int as (a) virtual, id int primary key, p int, at datetime, d date as (date(at)) stored, foreign key (p) references p (id) on update cascade);
insert into p values (1), (2); insert into c (a, id, p, at) values (5, 1, 2, now()), (6, 2, 1, now());
-- stream
update p set id = 3 where id = 2;
