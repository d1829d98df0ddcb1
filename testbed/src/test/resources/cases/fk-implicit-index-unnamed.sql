-- Unnamed foreign keys, one on the primary key. Later indexes replace the implicit ones, and are dropped by the names that MySQL gave them.
-- expect: same
create table p (id int primary key);
create table c (id int primary key, a int, b int, n int, foreign key (id) references p (id), foreign key (a) references p (id), foreign key (b) references p (id), key (n));
insert into p values (1); insert into c values (1, 1, 1, 1);
-- stream
alter table c add index (a, n);
alter table c add index (a, b);
alter table c drop index a;
alter table c drop foreign key c_ibfk_3, drop index b;
