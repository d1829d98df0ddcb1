-- A virtual column reads JSON out of a TEXT column in which one old row is empty. MySQL does not check old rows.
-- expect: same
-- lenient
-- compare: stored
create table profile (id int primary key, prefs text);
insert into profile values (1, '{"lang": "de"}'), (2, '');
alter table profile add lang varchar(10) as (prefs->>'$.lang') virtual;
-- stream
insert into profile (id, prefs) values (3, '{"lang": "fr"}');
