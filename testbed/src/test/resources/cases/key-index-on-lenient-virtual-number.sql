-- A lenient server has an index on a virtual number, and one document holds a JSON null there.
-- expect: same
-- lenient
-- sink: copy.defer.indexes=true
set session sql_mode = 'NO_ENGINE_SUBSTITUTION';
create table item (id int primary key, attrs json, qty int as (attrs->>'$.qty') virtual, key (qty));
insert into item (id, attrs) values (1, '{"qty": 1}'), (2, '{"qty": null}');
-- stream
insert into item (id, attrs) values (3, '{"qty": 3}');
