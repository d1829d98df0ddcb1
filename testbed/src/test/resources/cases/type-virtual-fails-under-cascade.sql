-- Cascades and a deferred index meet rows for which a virtual column in the middle of the table cannot be computed at all. MySQL 9.6 cannot cascade to such rows itself.
-- expect: same
-- lenient
-- compare: stored
create table p (id int primary key);
create table d (id int primary key, prefs text, n int, key (n));
insert into d values (1, '', 1);
alter table d add lang varchar(10) as (prefs->>'$.lang') virtual;
create table c (id int primary key, p int, prefs text, n int, foreign key (p) references p (id) on delete cascade on update cascade);
insert into p values (1), (2), (3); insert into c values (1, 1, '', 0), (2, 2, '{', 0), (3, 3, '{}', 0);
update c set n = 0 /*!90600 , prefs = '{}' */;
alter table c add lang varchar(10) as (prefs->>'$.lang') virtual after prefs;
-- stream
update p set id = 7 where id = 1;
alter table c add m int;
delete from p where id = 2;
update c set n = 1 where id = 3;
