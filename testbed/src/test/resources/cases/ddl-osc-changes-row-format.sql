-- An online schema change alters the row format and comments. A later index is too long for the old format.
-- expect: same
-- exclude: _.*_(gho|del)
-- copied again: page
create table page (id int primary key, title varchar(255) comment 'old', n int, key (n)) row_format=compact comment 'old';
insert into page values (1, 'a', 1);
-- stream
create table _page_gho (id int primary key, title varchar(255) comment 'new', n int, key first (id, n), key renamed (n)) row_format=dynamic;
insert into _page_gho select * from page;
rename table page to _page_del, _page_gho to page;
drop table _page_del;
do sleep(2);
alter table page add index (title);
