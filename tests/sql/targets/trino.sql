
-- mode = 'mirror': create and load
create or replace table "S"."T" comment 'anydelta position HEX:1057c880d7f88233' as select "K", "N" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as bigint) "N", op _anydelta_op from CHANGES c)

-- mode = 'mirror': widen, add a column and apply
alter table "S"."T" alter column "N" set data type decimal(21,2)
alter table "S"."T" add column if not exists "NEW" varchar
merge into "S"."T" t using (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", op _anydelta_op from CHANGES c) s on array_join(array[case when t."K" is null then 'N' else array_join(array[cast(length(cast(t."K" as varchar)) as varchar), ':', cast(t."K" as varchar)], '') end], '') = array_join(array[case when s."K" is null then 'N' else array_join(array[cast(length(cast(s."K" as varchar)) as varchar), ':', cast(s."K" as varchar)], '') end], '') when matched and _anydelta_op = 'D' then delete when matched then update set "K" = s."K", "N" = s."N", "NEW" = s."NEW" when not matched and _anydelta_op <> 'D' then insert ("K", "N", "NEW") values (s."K", s."N", s."NEW")
comment on table "S"."T" is 'anydelta position HEX:c2a82f5a83bbc7ff'

-- mode = 'mirror': repeat
-- refused: --since needs a transaction, which Trino lacks. Leave it out to rebuild the table

-- mode = 'mirror': read

-- mode = 'mirror': position
show create table "S"."T"

-- mode = 'mirror': look for rows
select 1 from "S"."T" limit 1

-- mode = 'mirror': move
comment on table "S"."T" is 'anydelta position HEX:b42c3c0a910e8284'

-- mode = 'mirror': adopt
comment on table "S"."T" is 'anydelt...

-- mode = 'mirror': load again
create or replace table "S"."T" comment 'anydelta position HEX:c2a82f5a83bbc7ff' as select "K", "N", "NEW" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", op _anydelta_op from CHANGES c)

-- mode = 'mirror': load under another layout
create or replace table "S"."T" comm...

-- mode = 'mirror'; no key: create and load
create or replace table "S"."T" comment 'anydelta position HEX:ec59ea917e1acb5a' as select "K", "N" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as bigint) "N", op _anydelta_op from (select r.* from CHANGES r cross join unnest(sequence(0, (r.now - 1) / 10000)) x (i) cross join unnest(sequence(1, least(10000, greatest(r.now - i * 10000, 1)))) y (j) where r.now > 0) c)

-- mode = 'mirror'; no key: widen, add a column and apply
alter table "S"."T" alter column "N"...
alter table "S"."T" add column if no...
delete from "S"."T" where array_join(array[case when "K" is null then 'N' else array_join(array[cast(length(cast("K" as varchar)) as varchar), ':', cast("K" as varchar)], '') end, case when "N" is null then 'N' else array_join(array[cast(length(cast("N" as varchar)) as varchar), ':', cast("N" as varchar)], '') end, case when "NEW" is null then 'N' else array_join(array[cast(length(cast("NEW" as varchar)) as varchar), ':', cast("NEW" as varchar)], '') end], '') in (select array_join(array[case when s."K" is null then 'N' else array_join(array[cast(length(cast(s."K" as varchar)) as varchar), ':', cast(s."K" as varchar)], '') end, case when s."N" is null then 'N' else array_join(array[cast(length(cast(s."N" as varchar)) as varchar), ':', cast(s."N" as varchar)], '') end, case when s."NEW" is null then 'N' else array_join(array[cast(length(cast(s."NEW" as varchar)) as varchar), ':', cast(s."NEW" as varchar)], '') end], '') from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", op _anydelta_op from CHANGES c) s)
insert into "S"."T" ("K", "N", "NEW") select "K", "N", "NEW" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", op _anydelta_op from (select r.* from CHANGES r cross join unnest(sequence(0, (r.now - 1) / 10000)) x (i) cross join unnest(sequence(1, least(10000, greatest(r.now - i * 10000, 1)))) y (j) where r.now > 0) c)
comment on table "S"."T" is 'anydelta position HEX:7fd5a8e8ed246028'

-- mode = 'mirror'; no key: read

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: create and load
create or replace table "S"."T" comment 'anydelta position HEX:674dc44d7fd056da' as select "K", "M", "_change_type", "R" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op <> 'D', a1) as bigint) "M", cast(if(op = 'D', 'D', 'A') as varchar) "_change_type", cast(1 as bigint) "R", op _anydelta_op from CHANGES c)

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: widen, add a column and apply
alter table "S"."T" alter column "M" set data type decimal(21,2)
alter table "S"."T" add column if no...
merge into "S"."T" t using (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op <> 'D', a1) as decimal(21,2)) "M", cast(if(op <> 'D', a2) as varchar) "NEW", cast(if(op = 'D', 'D', 'A') as varchar) "_change_type", cast(2 as bigint) "R", op _anydelta_op from CHANGES c) s on array_join(array[case when t."K" is null then 'N' else array_join(array[cast(length(cast(t."K" as varchar)) as varchar), ':', cast(t."K" as varchar)], '') end], '') = array_join(array[case when s."K" is null then 'N' else array_join(array[cast(length(cast(s."K" as varchar)) as varchar), ':', cast(s."K" as varchar)], '') end], '') when matched then update set "K" = s."K", "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R" when not matched then insert ("K", "M", "NEW", "_change_type", "R") values (s."K", s."M", s."NEW", s."_change_type", s."R")
comment on table "S"."T" is 'anydelta position HEX:58ec30328eb0ddac'

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: repeat
-- refused: --since needs a transact...

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: expire
delete from "S"."T" where "R" <= 2 and "_change_type" = 'D'

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: read

-- mode = 'history'; shape = 'bw': create and load
create or replace table "S"."T" comment 'anydelta position HEX:7a0d5a74dc962547' as select "RECORDMODE", "K", "N", "_request", "_seq" from (select cast(case when op = 'I' then 'N' when op = 'D' then 'R' when side < 0 then 'X' else '' end as varchar) "RECORDMODE", cast(if(side < 0, b0, a0) as varchar) "K", cast(if(side < 0, b1, a1) * side as bigint) "N", cast(1 as bigint) "_request", cast(row_number() over (order by side) as bigint) "_seq", op _anydelta_op from CHANGES c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D'))

-- mode = 'history'; shape = 'bw': widen, add a column and apply
alter table "S"."T" alter column "N"...
alter table "S"."T" add column if no...
delete from "S"."T" where "_request" = 2
insert into "S"."T" ("RECORDMODE", "K", "N", "NEW", "_request", "_seq") select "RECORDMODE", "K", "N", "NEW", "_request", "_seq" from (select cast(case when op = 'I' then 'N' when op = 'D' then 'R' when side < 0 then 'X' else '' end as varchar) "RECORDMODE", cast(if(side < 0, b0, a0) as varchar) "K", cast(if(side < 0, b1, a1) * side as decimal(21,2)) "N", cast(if(side < 0, b2, a2) as varchar) "NEW", cast(2 as bigint) "_request", cast(row_number() over (order by side) as bigint) "_seq", op _anydelta_op from CHANGES c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D')) s
comment on table "S"."T" is 'anydelta position HEX:ed09ae168d263f56'

-- mode = 'history'; shape = 'bw': repeat
-- refused: --since needs a transact...

-- mode = 'history'; shape = 'bw': expire
delete from "S"."T" where "_request" <= 2

-- mode = 'history'; shape = 'bw': read

-- mode = 'history'; shape = 'debezium': create and load
-- refused: a history table in Trino takes the shapes rows, flags and bw

-- mode = 'history'; shape = 'debezium': widen, add a column and apply
-- refused: a history table in Trino...

-- mode = 'history'; shape = 'debezium': read

-- mode = 'history'; no key: create and load
create or replace table "S"."T" comment 'anydelta position HEX:75076d89edd83298' as select "_op", "K", "N", "_request", "_seq" from (select cast(op as varchar) "_op", cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as bigint) "N", cast(1 as bigint) "_request", cast(row_number() over () as bigint) "_seq", op _anydelta_op from (select r.* from CHANGES r cross join unnest(sequence(0, (r.copies - 1) / 10000)) x (i) cross join unnest(sequence(1, least(10000, greatest(r.copies - i * 10000, 1)))) y (j) where r.copies > 0) c)

-- mode = 'history'; no key: widen, add a column and apply
alter table "S"."T" alter column "N"...
alter table "S"."T" add column if no...
delete from "S"."T" where "_request"...
insert into "S"."T" ("_op", "K", "N", "NEW", "_request", "_seq") select "_op", "K", "N", "NEW", "_request", "_seq" from (select cast(op as varchar) "_op", cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", cast(2 as bigint) "_request", cast(row_number() over () as bigint) "_seq", op _anydelta_op from (select r.* from CHANGES r cross join unnest(sequence(0, (r.copies - 1) / 10000)) x (i) cross join unnest(sequence(1, least(10000, greatest(r.copies - i * 10000, 1)))) y (j) where r.copies > 0) c) s
comment on table "S"."T" is 'anydelta position HEX:d152652936f89b06'

-- mode = 'history'; no key: read

-- mode = 'additive'; group_by = ['K']: create and load
create or replace table "S"."T" comment 'anydelta position HEX:d846746349d6467c' as select "K", "N", "_rows", "_request" from (select cast(if(side < 0, b0, a0) as varchar) "K", cast(coalesce(sum(if(side < 0, b1, a1) * side * copies), 0) as bigint) "N", cast(sum(side * copies) as bigint) "_rows", cast(1 as bigint) "_request", 'U' _anydelta_op from CHANGES c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D') group by if(side < 0, b0, a0) having count(*) > 0)

-- mode = 'additive'; group_by = ['K']: widen, add a column and apply
alter table "S"."T" alter column "N" set data type decimal(38,2)
merge into "S"."T" t using (select cast(if(side < 0, b0, a0) as varchar) "K", cast(coalesce(sum(if(side < 0, b1, a1) * side * copies), 0) as decimal(38,2)) "N", cast(sum(side * copies) as bigint) "_rows", cast(2 as bigint) "_request", 'U' _anydelta_op from CHANGES c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D') group by if(side < 0, b0, a0) having count(*) > 0) s on array_join(array[case when t."K" is null then 'N' else array_join(array[cast(length(cast(t."K" as varchar)) as varchar), ':', cast(t."K" as varchar)], '') end], '') = array_join(array[case when s."K" is null then 'N' else array_join(array[cast(length(cast(s."K" as varchar)) as varchar), ':', cast(s."K" as varchar)], '') end], '') when matched and t."_request" < s."_request" and t."_rows" + s."_rows" = 0 then delete when matched and t."_request" < s."_request" then update set "K" = s."K", "N" = t."N" + s."N", "_rows" = t."_rows" + s."_rows", "_request" = s."_request" when not matched and s."_rows" > 0 then insert ("K", "N", "_rows", "_request") values (s."K", s."N", s."_rows", s."_request")
comment on table "S"."T" is 'anydelta position HEX:edf93f5ede4874db'

-- mode = 'additive'; group_by = ['K']: read

-- mode = 'scd2': create and load
create or replace table "S"."T" comment 'anydelta position HEX:93396f9d28d11538' as select "K", "N", "_valid_from", "_valid_to", "_request" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as bigint) "N", cast(timestamp '1970-01-02 00:00:00 UTC' as timestamp(6) with time zone) "_valid_from", cast(null as timestamp(6) with time zone) "_valid_to", cast(1 as bigint) "_request", op _anydelta_op from CHANGES c)

-- mode = 'scd2': widen, add a column and apply
alter table "S"."T" alter column "N"...
alter table "S"."T" add column if no...
delete from "S"."T" where "_request"...
merge into "S"."T" t using (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", cast(timestamp '1970-01-03 00:00:00 UTC' as timestamp(6) with time zone) "_valid_from", cast(null as timestamp(6) with time zone) "_valid_to", cast(2 as bigint) "_request", op _anydelta_op from CHANGES c) s on array_join(array[case when t."K" is null then 'N' else array_join(array[cast(length(cast(t."K" as varchar)) as varchar), ':', cast(t."K" as varchar)], '') end], '') = array_join(array[case when s."K" is null then 'N' else array_join(array[cast(length(cast(s."K" as varchar)) as varchar), ':', cast(s."K" as varchar)], '') end], '') and t."_valid_to" is null when matched then update set "_valid_to" = greatest(t."_valid_from", s."_valid_from")
insert into "S"."T" ("K", "N", "NEW", "_valid_from", "_valid_to", "_request") select "K", "N", "NEW", "_valid_from", "_valid_to", "_request" from (select cast(if(op = 'D', b0, a0) as varchar) "K", cast(if(op = 'D', b1, a1) as decimal(21,2)) "N", cast(if(op = 'D', b2, a2) as varchar) "NEW", cast(timestamp '1970-01-03 00:00:00 UTC' as timestamp(6) with time zone) "_valid_from", cast(null as timestamp(6) with time zone) "_valid_to", cast(2 as bigint) "_request", op _anydelta_op from CHANGES c) s where _anydelta_op <> 'D'
comment on table "S"."T" is 'anydelta position HEX:6a00e4a16a60bb06'

-- mode = 'scd2': expire
delete from "S"."T" where "_valid_to" < timestamp '1970-01-02 00:00:00 UTC'

-- mode = 'scd2': read
