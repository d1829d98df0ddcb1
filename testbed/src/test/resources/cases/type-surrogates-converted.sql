-- A ucs2 column holds an emoji as two surrogates. It is converted to utf8mb4, and later that row changes.
-- expect: aside note
-- lenient
create table note (id int primary key, body varchar(50) charset ucs2, n int);
insert into note values (1, x'00680069D83DDE00', 0);
-- stream
alter table note convert to character set utf8mb4;
update note set n = 1;
