-- An online rebuild of a child table, with its shadow tables excluded, gives the foreign key a new name. A later migration drops it.
-- expect: same
-- copied again: login
-- exclude: _.*_(new|old)
create table account (id int primary key);
create table login (id int primary key, account_id int, key (account_id), constraint login_fk foreign key (account_id) references account (id));
insert into account values (1); insert into login values (1, 1);
-- stream
create table _login_new (id int primary key, account_id int, key (account_id), constraint _login_fk foreign key (account_id) references account (id));
insert into _login_new select * from login;
rename table login to _login_old, _login_new to login;
drop table _login_old;
do sleep(4);
alter table login drop foreign key _login_fk;
insert into login values (2, 9);
