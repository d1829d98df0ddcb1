-- A stored date is drawn from text. A lenient server, as hosted ones often are, meets a day that does not exist.
-- expect: same
-- lenient
create table form (id int primary key, typed varchar(10), day date as (cast(typed as date)) stored);
-- stream
set session sql_mode = 'NO_ENGINE_SUBSTITUTION';
insert into form (id, typed) values (1, '2023-02-28'), (2, '2023-02-30');
