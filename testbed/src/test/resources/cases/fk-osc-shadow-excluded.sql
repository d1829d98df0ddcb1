-- An online schema change on a parent table, with the tool's shadow tables excluded from the source.
-- expect: same
-- copied again: account, login
-- exclude: _.*_(new|old)
create table account (id int primary key, name varchar(20));
create table login (id int primary key, account_id int, key (account_id), constraint login_fk foreign key (account_id) references account (id) on delete cascade);
insert into account values (1, 'a'), (2, 'b'), (3, 'c'); insert into login values (1, 1), (2, 2), (3, 3);
-- stream
create table _account_new (id int primary key, name varchar(20));
alter table _account_new add note text;
create trigger osc_del after delete on account for each row delete ignore from _account_new where id = old.id;
create trigger osc_ins after insert on account for each row replace into _account_new (id, name) values (new.id, new.name);
insert low_priority ignore into _account_new (id, name) select id, name from account lock in share mode;
delete from account where id = 1;
insert into account values (4, 'd');
analyze table _account_new;
rename table account to _account_old, _account_new to account;
do sleep(2);
alter table login drop foreign key login_fk, add constraint _login_fk foreign key (account_id) references account (id) on delete cascade;
drop table if exists _account_old;
delete from account where id = 2;
