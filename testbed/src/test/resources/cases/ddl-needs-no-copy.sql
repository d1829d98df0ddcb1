-- A virtual column, and AUTO_INCREMENT on a column that keeps its values, are replayed. With a 0 to renumber it is not.
-- expect: same
-- copied again: zeroed
create table t (id int primary key, at timestamp null);
create table zeroed (id int primary key);
insert into t values (1, now()), (5, null); insert into zeroed values (0), (5);
-- stream
alter table t add day date as (date(at)) virtual;
alter table t modify id int auto_increment;
alter table zeroed modify id int auto_increment;
insert into t (at) values (null);
