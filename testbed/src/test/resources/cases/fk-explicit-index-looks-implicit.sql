-- A declared index bears its foreign key's name, as after a restored dump, and so outlives a wider one.
-- expect: same
create table p (id int primary key);
create table c (id int primary key, a int, n int, key c_fk (a), constraint c_fk foreign key (a) references p (id));
create table d (id int primary key, a int, n int, key d_fk (a), constraint d_fk foreign key (a) references p (id));
insert into p values (1); insert into c values (1, 1, 1); insert into d values (1, 1, 1);
-- stream
create index wide on c (a, n);
create index wide on d (a, n);
drop index d_fk on d;
