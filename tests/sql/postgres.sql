-- spelling
"c"."a.""b`]{}%"."t"
mod(a, 7)
select 1
'O''Hara {} %'
E'a\\b'
'a\x00b'
decode('01ff', 'hex')
-5
2.5
1e+30
'NaN'
true
false
date '2025-03-01'
time '23:30:00.5'
timestamp '2025-03-01 23:30:00'
timestamptz '2025-03-01 23:30:00+00'
timestamptz 'infinity'
t."K" | "K"
t."ID" | "ID"
t."N" | "N"
t."AT" | "AT"
t."Z" | "Z"
t."D" | "D"
t."T" | "T"
t."/BIC/R" | "/BIC/R"
t."B" | "B"
t."X" | "X"
t."J" | cast("J" as json) "J"
t."U{}%" | "U{}%"
("K" in ('a', 'b') and "ID" >= 5 and "N" = 2.5)
("K" in ('a', 'b') and "ID" >= 5 and "N" = 2.5 and "AT" is not null)

-- types: as read, as stored, declared, declared in an index
time(7) | text | text | text
timestamp(9) | text | text | text
decimal | decimal | numeric | numeric
decimal(38,31) | decimal(38,31) | decimal(38,31) | decimal(38,31)
decimal(39,2) | decimal(39,2) | decimal(39,2) | decimal(39,2)
decimal(65,30) | decimal(65,30) | decimal(65,30) | decimal(65,30)
decimal(66,0) | decimal(66,0) | decimal(66,0) | decimal(66,0)
text | text | text | text
int | int | bigint | bigint
decimal(15,2) | decimal(15,2) | decimal(15,2) | decimal(15,2)
timestamp | timestamp | timestamp | timestamp
timestamp with zone | timestamp with zone | timestamptz | timestamptz
date | date | date | date
time | time | time(6) | time(6)
float | float | double precision | double precision
bool | bool | boolean | boolean
binary | binary | bytea | bytea
json | text | text | text
text | text | text | text

-- sessions and the catalogue
select now() at time zone 'UTC'
set time zone 'UTC'
set extra_float_digits = 3
set datestyle = 'ISO'
set client_min_messages = error
set intervalstyle = postgres
set bytea_output = hex
set array_nulls = on
set xmloption = content
set transaction isolation level repeatable read, read only
select format_type(atttypid, atttypmod) from pg_attribute where attrelid = '"S"."T"'::regclass and attnum > 0 order by attnum
select * from "S"."T" where 1 = 0
select format_type(atttypid, atttypmod) from pg_attribute where attrelid = '"T"'::regclass and attnum > 0 order by attnum
select * from "T" where 1 = 0

-- targets
-- DDL is part of a transaction
"s"
create temporary table "s" as select A, B from T where 1 = 0
create unique index "i" on "S"."T" ("ID")
create index "i" on "S"."T" ("K", "ID")
create unique index "i" on "S"."T" ("K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%")
create index "i" on "S"."T" ("c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9", "c10", "c11", "c12", "c13", "c14", "c15")
alter table "S"."T" add "K" text
update T as t set "A" = s.A, "B" = 1 from S s where t.K = s.K and t.B is null
delete from T t using S s where t.K = s.K
row(t."K", trim_scale(t."N"::numeric))::text = row(s."K", trim_scale(s."N"::numeric))::text
a + b
a + b
alter table "S"."T" alter column "N" set data type decimal(15,2)
alter table "S"."T" alter column "K" set data type text

-- checksum
(hashtext(row("K")::text collate "C") & 2147483647)
(hashint8(coalesce("ID"::bigint, 0)) & 2147483647)
(hashtext(row("K", "ID")::text collate "C") & 2147483647)
(hashtextextended(row("K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%")::text collate "C", 0) & 1152921504606846975)
set local work_mem = '256MB'
set local parallel_tuple_cost = 0
select b, ((((sum(cast(d >> 30 as integer)) & 1073741823) << 30) + sum(cast(d & 1073741823 as integer))) & 1152921504606846975) from (select B::int b, coalesce(D, 1) d from T offset 0) r group by b
set local parallel_tuple_cost to default
-- the hash of the digest of 250 columns: fd5c37298415018c7a1a616dcda2b43f

-- a row as text
row(t."K", t."ID")::text

-- pushdown
"K" "K", "ID" "ID", "N" "N", "AT" "AT", "Z" "Z", "D" "D", "T" "T", "/BIC/R" "/BIC/R", "B" "B", "X" "X", "J"::text "J", "U{}%"::text "U{}%"
"K" "K", "ID" "ID", null "N", null "AT", null "Z", null "D", null "T", null "/BIC/R", null "B", null "X", null::text "J", null::text "U{}%", "_anydelta_copies", "_anydelta_id"
select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", 9223372036854775807 "_anydelta_copies", 9223372036854775807 "_anydelta_id" from (Q) a where 1 = 0
select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_now", "_anydelta_was", "_anydelta_old", 34359738368 + row_number() over () "_anydelta_new", 2 "_anydelta_request" from (
  select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", sum("_anydelta_now") "_anydelta_now", sum("_anydelta_was") "_anydelta_was", max("_anydelta_old") "_anydelta_old" from (
    select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", 1 "_anydelta_now", 0 "_anydelta_was", 0 "_anydelta_old" from (Q) a
    union all select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", 0, "_anydelta_copies", "_anydelta_id" from "S"."x_image" b
  ) u group by "K", "K" collate "C", octet_length("K"), "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "U{}%" collate "C", octet_length("U{}%") having sum(u."_anydelta_now") <> sum(u."_anydelta_was")
) d
select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_now", "_anydelta_was", "_anydelta_old", 34359738375 + row_number() over () "_anydelta_new", 2 "_anydelta_request" from (
  select "K", "ID", max("N") "N", max("AT") "AT", max("Z") "Z", max("D") "D", max("T") "T", max("/BIC/R") "/BIC/R", "B", "X", max("J") "J", max("U{}%") "U{}%", sum("_anydelta_now") "_anydelta_now", sum("_anydelta_was") "_anydelta_was", max("_anydelta_old") "_anydelta_old" from (
    select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", 1 "_anydelta_now", 0 "_anydelta_was", 0 "_anydelta_old" from (Q) a
    union all select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", 0, "_anydelta_copies", "_anydelta_id" from "S"."x_image" b
  ) u group by "K", "K" collate "C", octet_length("K"), "ID", "B", "X" having sum(u."_anydelta_now") <> sum(u."_anydelta_was")
) d
(select i."K", i."ID", i."N", i."AT", i."Z", i."D", i."T", i."/BIC/R", i."B", i."X", i."J", i."U{}%", i."_anydelta_copies", i."_anydelta_id" from "S"."x_image" i left join (select "_anydelta_old" from "S"."x_delta" where "_anydelta_request" >= 2 and "_anydelta_was" > 0) d on d."_anydelta_old" = i."_anydelta_id" where d."_anydelta_old" is null and i."_anydelta_id" < 34359738368 union all select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_now", "_anydelta_new" from (select * from "S"."x_delta" where "_anydelta_request" = 2) d where "_anydelta_now" > 0 union all select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_was", "_anydelta_old" from "S"."x_delta" where "_anydelta_request" > 2 and "_anydelta_was" > 0 and "_anydelta_old" < 34359738368)
Q
delete from "S"."x_image" where "_anydelta_id" >= 34359738368
delete from "S"."x_image" where "_anydelta_id" in (select "_anydelta_old" from "S"."x_delta" where "_anydelta_request" >= 2 and "_anydelta_was" > 0)
insert into "S"."x_image" ("K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_copies", "_anydelta_id") select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_now", "_anydelta_new" from (select * from "S"."x_delta" where "_anydelta_request" = 2) d where "_anydelta_now" > 0 union all select "K", "ID", "N", "AT", "Z", "D", "T", "/BIC/R", "B", "X", "J", "U{}%", "_anydelta_was", "_anydelta_old" from "S"."x_delta" where "_anydelta_request" > 2 and "_anydelta_was" > 0 and "_anydelta_old" < 34359738368
select sum("_anydelta_copies"), sum(mod("_anydelta_id", 99999989)) from "S"."x_image"
select sum("_anydelta_now" - "_anydelta_was"), sum(case when "_anydelta_now" > 0 then mod("_anydelta_new", 99999989) else 0 end) - sum(case when "_anydelta_was" > 0 then mod("_anydelta_old", 99999989) else 0 end) from (select * from "S"."x_delta" where "_anydelta_request" = 2) d

-- change_table
create unlogged table "S"."log" with (vacuum_truncate = off) as select 0::smallint "_anydelta_sign", coalesce("K", null) "K", coalesce("ID"::bigint, null) "ID", coalesce("N", null) "N", coalesce("AT", null) "AT", coalesce("Z", null) "Z", coalesce("D", null) "D", coalesce("T", null) "T", coalesce("/BIC/R", null) "/BIC/R", coalesce("B", null) "B", coalesce("X", null) "X", coalesce("J", null) "J", coalesce("U{}%", null) "U{}%" from "S"."T" where 1 = 0
create unlogged table "S"."log" with (vacuum_truncate = off) as select 0::smallint "_anydelta_sign", coalesce("K", null) "K", coalesce("ID"::bigint, null) "ID" from "S"."T" where 1 = 0
alter table "S"."log" add "_anydelta_id" bigint generated always as identity (cycle) primary key
create unlogged table "S"."log_m" ("_anydelta_mark" varchar(40) primary key) with (vacuum_truncate = off)
insert into "S"."log_m" values ('new')
create function "S"."log_t"() returns trigger language plpgsql security definer as 'begin if tg_op <> ''INSERT'' then insert into "S"."log" ("_anydelta_sign", "K", "ID") values (-1, old."K", old."ID"); end if; if tg_op <> ''DELETE'' then insert into "S"."log" ("_anydelta_sign", "K", "ID") values (1, new."K", new."ID"); end if; return null; exception when others then begin insert into "S"."log_m" values (pg_catalog.concat(''lost '', pg_catalog.txid_current())) on conflict do nothing; exception when others then null; end; return null; end'
do 'begin execute format(''alter function %s() set search_path = %I, pg_temp'', ''"S"."log_t"'', ''S''); end'
create trigger "log_t" after insert or update or delete on "S"."T" for each row execute function "S"."log_t"()
alter table "S"."T" enable always trigger "log_t"
-- inspect
select tgname::text, string_agg(t.oid::text || '.' || t.xmin::text, ',' order by t.oid), min(strpos(prosrc, 'exception when others')) from pg_trigger t join pg_proc p on p.oid = tgfoid where tgname = 'log_t' group by 1 having bool_and(tgenabled in ('O', 'A')) and bool_or(tgrelid = to_regclass('"S"."T"'))
select * from "S"."log" where 1 = 0
select count(*) from pg_inherits join pg_class on oid = inhrelid where not relispartition and inhparent = to_regclass('"S"."T"')
select count(*) from pg_proc p, pg_class c, pg_namespace n where p.oid = to_regproc('"S"."log_t"') and c.oid = to_regclass('"S"."log_m"') and n.oid = c.relnamespace and proconfig is distinct from array['search_path=' || quote_ident(nspname) || ', pg_temp']
select count(*) from pg_proc p, pg_class c, pg_namespace n where p.oid = to_regproc('"S"."log_t"') and c.oid = to_regclass('"S"."log_m"') and n.oid = c.relnamespace and not (has_table_privilege(proowner, c.oid, 'insert') and has_schema_privilege(proowner, n.oid, 'usage'))
select relfilenode::text from pg_class where oid = to_regclass('"S"."T"') or oid in (select relid from pg_partition_tree(to_regclass('"S"."T"'))) union all select concat_ws(' ', attnum, attname, atttypid, enumlabel) from pg_attribute a left join pg_enum on enumtypid in (with recursive used (id) as (select a.atttypid union select part from used join pg_type t on t.oid = id, unnest(array[typelem, typbasetype] || array(select f.atttypid from pg_attribute f where f.attrelid = typrelid)) part) select id from used) where attrelid = to_regclass('"S"."T"') order by 1
select concat_ws(' ', c.oid, c.xmin, nspname) from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid in (to_regclass('"S"."log"'), to_regclass('"S"."log_m"')) union all select xmin::text from pg_proc where oid = to_regproc('"S"."log_t"') union all select xmin::text from pg_policy where polrelid = to_regclass('"S"."T"') order by 1
-- version 0f8015127509d1814b485fa16bb05b1c
-- consume
-- begin
set transaction isolation level read committed
insert into "S"."log_m" values ('new')
delete from "S"."log_m" where "_anydelta_mark" = 'lost 1'
delete from "S"."log" where "_anydelta_id" between 1 and 2 or "_anydelta_id" between 4 and 4
-- commit
-- remove
select * from "S"."log" where 1 = 0
drop function if exists "S"."log_t"() cascade
drop table "S"."log"
drop table "S"."log_m"
-- installing takes 14 steps

-- change_table with no schema
create unlogged table "log" with (vacuum_truncate = off) as select 0::smallint "_anydelta_sign", coalesce("K", null) "K", coalesce("ID"::bigint, null) "ID", coalesce("N", null) "N", coalesce("AT", null) "AT", coalesce("Z", null) "Z", coalesce("D", null) "D", coalesce("T", null) "T", coalesce("/BIC/R", null) "/BIC/R", coalesce("B", null) "B", coalesce("X", null) "X", coalesce("J", null) "J", coalesce("U{}%", null) "U{}%" from "T" where 1 = 0
create unlogged table "log" with (vacuum_truncate = off) as select 0::smallint "_anydelta_sign", coalesce("K", null) "K", coalesce("ID"::bigint, null) "ID" from "T" where 1 = 0
alter table "log" add "_anydelta_id" bigint generated always as identity (cycle) primary key
create unlogged table "log_m" ("_anydelta_mark" varchar(40) primary key) with (vacuum_truncate = off)
insert into "log_m" values ('new')
create function "log_t"() returns trigger language plpgsql security definer as 'begin if tg_op <> ''INSERT'' then insert into "log" ("_anydelta_sign", "K", "ID") values (-1, old."K", old."ID"); end if; if tg_op <> ''DELETE'' then insert into "log" ("_anydelta_sign", "K", "ID") values (1, new."K", new."ID"); end if; return null; exception when others then begin insert into "log_m" values (pg_catalog.concat(''lost '', pg_catalog.txid_current())) on conflict do nothing; exception when others then null; end; return null; end'
do 'begin execute format(''alter function %s() set search_path = %I, pg_temp'', ''"log_t"'', current_schema()); end'
create trigger "log_t" after insert or update or delete on "T" for each row execute function "log_t"()
alter table "T" enable always trigger "log_t"
-- inspect
select tgname::text, string_agg(t.oid::text || '.' || t.xmin::text, ',' order by t.oid), min(strpos(prosrc, 'exception when others')) from pg_trigger t join pg_proc p on p.oid = tgfoid where tgname = 'log_t' group by 1 having bool_and(tgenabled in ('O', 'A')) and bool_or(tgrelid = to_regclass('"T"'))
select * from "log" where 1 = 0
select count(*) from pg_inherits join pg_class on oid = inhrelid where not relispartition and inhparent = to_regclass('"T"')
select count(*) from pg_proc p, pg_class c, pg_namespace n where p.oid = to_regproc('"log_t"') and c.oid = to_regclass('"log_m"') and n.oid = c.relnamespace and proconfig is distinct from array['search_path=' || quote_ident(nspname) || ', pg_temp']
select count(*) from pg_proc p, pg_class c, pg_namespace n where p.oid = to_regproc('"log_t"') and c.oid = to_regclass('"log_m"') and n.oid = c.relnamespace and not (has_table_privilege(proowner, c.oid, 'insert') and has_schema_privilege(proowner, n.oid, 'usage'))
select relfilenode::text from pg_class where oid = to_regclass('"T"') or oid in (select relid from pg_partition_tree(to_regclass('"T"'))) union all select concat_ws(' ', attnum, attname, atttypid, enumlabel) from pg_attribute a left join pg_enum on enumtypid in (with recursive used (id) as (select a.atttypid union select part from used join pg_type t on t.oid = id, unnest(array[typelem, typbasetype] || array(select f.atttypid from pg_attribute f where f.attrelid = typrelid)) part) select id from used) where attrelid = to_regclass('"T"') order by 1
select concat_ws(' ', c.oid, c.xmin, nspname) from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid in (to_regclass('"log"'), to_regclass('"log_m"')) union all select xmin::text from pg_proc where oid = to_regproc('"log_t"') union all select xmin::text from pg_policy where polrelid = to_regclass('"T"') order by 1
-- version 0f8015127509d1814b485fa16bb05b1c
-- consume
-- begin
set transaction isolation level read committed
insert into "log_m" values ('new')
delete from "log_m" where "_anydelta_mark" = 'lost 1'
delete from "log" where "_anydelta_id" between 1 and 2 or "_anydelta_id" between 4 and 4
-- commit
-- remove
select * from "log" where 1 = 0
drop function if exists "log_t"() cascade
drop table "log"
drop table "log_m"
-- installing takes 14 steps

-- limits
E'a\\\nb\\\x0d\nc'
'é''😀'
-- a `where` with 1000 values goes out in 1 list
-- a `where` with 1001 values goes out in 1 list
-- a `where` with 60001 values goes out in 1 list
select attname::text, atttypmod - 4 from pg_attribute where attrelid = '"T"'::regclass and atttypid in (1042, 1043) and atttypmod > 0
