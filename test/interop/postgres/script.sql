create table items (id serial primary key, name text, price numeric);
insert into items (name, price) values ('bolt', 1.5), ('Grüße', null), (E'back\\slash', 3);
copy items (name, price) from stdin;
nut	0.25
washer	\N
\.
select * from items order by id;
select name from items where id = $1 \bind 2 \g
prepare cheap (numeric) as select name from items where price < $1 order by id;
execute cheap(2);
begin;
savepoint before;
select nonsense;
rollback to before;
update items set price = 2 where id = 1;
commit;
create table if not exists items (id int);
copy items to stdout with csv header;
\d items
\dt
