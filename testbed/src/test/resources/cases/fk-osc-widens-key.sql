-- Online schema changes widen a parent's key and then its child's, so the target's old foreign key fits neither.
-- expect: same
-- exclude: _.*_(new|old)
-- copied again: p, c
create table p (id int primary key);
create table c (id int primary key, p int, constraint c_fk foreign key (p) references p (id) on delete cascade);
insert into p values (1), (2); insert into c values (1, 1), (2, 2);
-- stream
create table _p_new (id bigint primary key); insert into _p_new select * from p;
rename table p to _p_old, _p_new to p;
do sleep(1);
create table _c_new (id int primary key, p bigint, constraint _c_fk foreign key (p) references p (id) on delete cascade); insert into _c_new select * from c;
rename table c to _c_old, _c_new to c;
drop table _c_old, _p_old;
delete from p where id = 1;
