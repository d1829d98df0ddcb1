-- A stored date is drawn from text in a table without a key, under three sql_modes.
-- expect: same
-- lenient
create table form (typed varchar(10), day date as (cast(typed as date)) stored);
set session sql_mode = '';
insert into form (typed) values ('2023-02-28'), ('2023-02-30'), ('2023-02-30'), ('2023-00-00');
-- stream
set session sql_mode = 'ALLOW_INVALID_DATES';
insert into form (typed) values ('2023-02-31'), ('2023-03-01');
set session sql_mode = 'NO_ZERO_IN_DATE';
insert into form (typed) values ('2024-00-00');
delete from form where typed = '2023-02-30' limit 1;
set session sql_mode = 'ALLOW_INVALID_DATES';
update form set typed = typed where typed = '2023-02-30';
set session sql_mode = '';
insert into form (typed) values ('2023-02-31');
delete from form where typed = '2023-02-31' and day is null;
