-- An online schema change, with its shadow tables excluded, drops an index. A later migration brings the name back.
-- expect: same
-- copied again: task
-- exclude: _.*_(gho|del)
create table task (id int primary key, owner int, due date, key by_owner (owner));
insert into task values (1, 1, null);
-- stream
create table _task_gho like task;
alter table _task_gho drop index by_owner;
insert into _task_gho select * from task;
rename table task to _task_del, _task_gho to task;
drop table _task_del;
do sleep(4);
alter table task add index by_owner (owner, due);
insert into task values (2, 2, null);
