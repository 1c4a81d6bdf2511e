
-- mode = 'mirror': create and load
create table "S"."anydelta_positions" ("table_name" varchar(255) not null primary key, "feed" text, "request" integer, "uuid" text, "meaning" text, "layout" text)
begin
delete from "S"."anydelta_positions" where "table_name" = 't'
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', 'b346afe229fdcc22', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" integer)
-- into "S"."T": (a,1)
create unique index "S"."anydelta_RANDOM" on "T" ("K")
commit

-- mode = 'mirror': widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table_xinfo('T') where type <> '' and not exists (select 1 from
  (values ('int'), ('char'), ('clob'), ('text'), ('blob'), ('real'), ('floa'), ('doub'), ('dec'), ('num'))
  where instr(lower(type), column1))
and not (lower(type) = 'any' and (select strict from pragma_table_list('T')))
alter table "S"."T" add "NEW" text
select sql from sqlite_master where lower(tbl_name) = lower('T') and sql is not null order by type <> 'table', rowid
select name from pragma_table_info('T')
create temporary table anydelta_rows as select  from "S"."T"
drop table "S"."T"
create table "S"."T" ("K" text, "N" text)
insert into "S"."T" () select * from temp.anydelta_rows
drop table temp.anydelta_rows

with c as (select * from pragma_table_xinfo('T')), i as (select * from pragma_index_list('T')),
  t as (select wr from pragma_table_list('T'))
select 'computed', '', name, '', '', '', '' from c where hidden > 1
union all select 'defaulted', '', name, '', '', '', '' from c where dflt_value is not null
union all select 'numbered', '', name, '', '', '', '' from c
  where pk > 0 and not exists (select 1 from i where origin = 'pk')
union all select 'address', '', name, '', '', '', '' from c, t where wr and pk > 0
union all select 'address', '', '_rowid_', '', '', '', '' from t where not wr
union all select 'index', '', name, '', '', '', '' from i where name glob 'anydelta_*'
union all select 'unique', i.name, c.name, '', '', '', '' from i, c where i."unique"
  and (c.name in (select name from pragma_index_info(i.name))
    or ((i.partial or exists (select 1 from pragma_index_info(i.name) where name is null))
      and (select instr(lower(substr(sql, instr(sql, '('))), lower(c.name)) from sqlite_master where name = i.name)))
union all select 'strictly', '', 'or abort ', '', '', '', '' from sqlite_master
  where type = 'table' and lower(name) = lower('T') and lower(sql) glob '*[^a-z0-9_]on[^a-z0-9_]*conflict[^a-z0-9_]*'
union all select 'child', k.id, k."to", '', m.name, k."from", '' from sqlite_master m, pragma_foreign_key_list(m.name) k
  where m.type = 'table' and m.sql like '%references%' and lower(k."table") = lower('T')
update "S"."T" set "NEW" = '' where "NEW" is null
create temporary table "anydelta_RANDOM" as select "K", "N", "NEW", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,73,1) (a,1,x,68,2) (null,3,x,85,3)
delete from "S"."T" where _rowid_ in (select t._rowid_ from "anydelta_RANDOM" s join "S"."T" t on 1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 68)
delete from "S"."T" where _rowid_ in (select t._rowid_ from "anydelta_RANDOM" s join "S"."T" t on 1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 68)
update "S"."T" as t set "N" = s."N", "NEW" = s."NEW" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 85
update "S"."T" as t set "N" = s."N", "NEW" = s."NEW" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 85
insert into "S"."T" ("K", "N", "NEW") select s."K", s."N", s."NEW" from "anydelta_RANDOM" s where s."_anydelta_mark" = 73
drop table "anydelta_RANDOM"
commit

-- mode = 'mirror': repeat
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...

with c as (select * from pragma_tab...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (b,1,x,85,1) (a,1,x,68,2) (null,3,x,85,3)
delete from "S"."T" where _rowid_ in...
delete from "S"."T" where _rowid_ in...
update "S"."T" as t set "N" = s."N",...
update "S"."T" as t set "N" = s."N",...
insert into "S"."T" ("K", "N", "NEW"...
drop table "anydelta_RANDOM"
commit

-- mode = 'mirror': read
select * from "S"."T"

-- mode = 'mirror': position
select "feed", "request", "uuid", "meaning", "layout" from "S"."anydelta_positions" where "table_name" = 't'

-- mode = 'mirror': look for rows
select case when exists (select 1 from "S"."T") then 1 else 0 end

-- mode = 'mirror': move
update "S"."anydelta_positions" set "feed" = 'f', "request" = 3, "uuid" = 'uuid3', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid2'

-- mode = 'mirror': adopt
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 2, 'uuid2', 'b346afe229fdcc22', 'HEX:60de4713dbfac77f')
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
select * from (select "K" from "S"."T") c where 1 = 0
select count(*) from (select "K" k from "S"."T" where 1 = 0 union all select 'a') u where k = 'A' or k = 'a '

with c as (select * from pragma_tab...
select * from "S"."T" where 1 = 0
commit

-- mode = 'mirror': load again
begin
update "S"."anydelta_positions" set ...
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
select * from (select "K" from "S"."...
select count(*) from (select "K" k f...

with c as (select * from pragma_tab...
delete from "S"."T" where 1 = 1
-- into "S"."T": (a,1,x)
commit

-- mode = 'mirror': load under another layout
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 1, "uuid" = 'uuid1', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:dbfc08717d07adff' where "table_name" = 't' and "uuid" = 'uuid2'

with c as (select * from pragma_tab...
delete from "S"."T" where 1 = 1
select * from "S"."T" where 1 = 0
select * from "S"."T" where 1 = 0
alter table "S"."T" drop column "NEW"
select * from "S"."T" where 1 = 0
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("K" text, "N" ...
insert into "S"."T" () select * from...
drop table temp.anydelta_rows
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
select * from (select "K" from "S"."...
select count(*) from (select "K" k f...

with c as (select * from pragma_tab...
delete from "S"."T" where 1 = 1
-- into "S"."T": (a,1)
select * from "S"."T" where 1 = 0
create unique index "S"."anydelta_RA...
commit

-- mode = 'mirror'; no key: create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', 'b346afe229fdcc22', '02024b0000000000024e01000000000000010100')
create table "S"."T" ("K" text, "N" ...
-- into "S"."T": (a,1)
commit

-- mode = 'mirror'; no key: widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
alter table "S"."T" add "NEW" text
-- refused: the column "N" changed from int to decimal(21,2). Run `anydelta resend t` to rebuild the target

-- mode = 'mirror'; no key: read
select * from "S"."T"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '06a2368a42592fbb', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "M" integer, "_change_type" text, "R" integer)
-- into "S"."T": (a,1,A,1)
create unique index "S"."anydelta_RA...
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
alter table "S"."T" add "NEW" text
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("K" text, "M" text, "_change_type" text, "R" integer)
insert into "S"."T" () select * from...
drop table temp.anydelta_rows

with c as (select * from pragma_tab...
update "S"."T" set "NEW" = '' where "NEW" is null and "_change_type" = 'A'
create temporary table "anydelta_RANDOM" as select "K", "M", "NEW", "_change_type", "R", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,A,2,73,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
update "S"."T" as t set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and 1 = 1
update "S"."T" as t set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and 1 = 1
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
drop table "anydelta_RANDOM"
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: repeat
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...

with c as (select * from pragma_tab...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (b,1,x,A,2,85,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
update "S"."T" as t set "M" = s."M",...
update "S"."T" as t set "M" = s."M",...
insert into "S"."T" ("K", "M", "NEW"...
insert into "S"."T" ("K", "M", "NEW"...
drop table "anydelta_RANDOM"
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: expire
begin

with c as (select * from pragma_tab...
delete from "S"."T" where "R" <= 2 and "_change_type" = 'D'
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: read
select * from "S"."T" where "_change_type" = 'A'

-- mode = 'history'; shape = 'bw': create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '5c120f04640c5374', 'HEX:dbfc08717d07adff')
create table "S"."T" ("RECORDMODE" text, "K" text, "N" integer, "_request" integer, "_seq" integer)
-- into "S"."T": (N,a,1,1,1)
commit

-- mode = 'history'; shape = 'bw': widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
alter table "S"."T" add "NEW" text
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("RECORDMODE" text, "K" text, "N" text, "_request" integer, "_seq" integer)
insert into "S"."T" () select * from...
drop table temp.anydelta_rows

with c as (select * from pragma_tab...
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (N,b,1,x,2,1) (R,a,-1,x,2,2) (X,null,-2,x,2,3) (,null,3,x,2,4)
commit

-- mode = 'history'; shape = 'bw': repeat
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...

with c as (select * from pragma_tab...
delete from "S"."T" where "_request" = 2
-- into "S"."T": (N,b,1,x,2,1) (R,a,...
commit

-- mode = 'history'; shape = 'bw': expire
begin

with c as (select * from pragma_tab...
delete from "S"."T" where "_request" <= 2
commit

-- mode = 'history'; shape = 'bw': read

-- mode = 'history'; shape = 'debezium': create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '8fbc0e4e6c0264b8', 'HEX:dbfc08717d07adff')
create table "S"."T" ("before" text, "after" text, "source" text, "op" text, "ts_ms" integer, "_request" integer)
-- into "S"."T": (null,{"K":"a","N":1},{"connector":"anydelta","name":"f","request":1,"sequence":1,"table":"f","ts_ms":86400000,"snapshot":"false","key":{"K":"a"}},c,86400000,1)
commit

-- mode = 'history'; shape = 'debezium': widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '8fbc0e4e6c0264b8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...

with c as (select * from pragma_tab...
-- into "S"."T": (null,{"K":"b","N":"1.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":1,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"b"}},c,172800000,2) ({"K":"a","N":"1.00","NEW":"x"},null,{"connector":"anydelta","name":"f","request":2,"sequence":2,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"a"}},d,172800000,2) ({"K":null,"N":"2.00","NEW":"x"},{"K":null,"N":"3.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":3,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":null}},u,172800000,2)
commit

-- mode = 'history'; shape = 'debezium': read

-- mode = 'history'; no key: create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '68d4db21c7ffbd7a', '02024b0000000000024e01000000000000010100')
create table "S"."T" ("_op" text, "K" text, "N" integer, "_request" integer, "_seq" integer)
-- into "S"."T": (I,a,1,1,1)
commit

-- mode = 'history'; no key: widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68d4db21c7ffbd7a', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
alter table "S"."T" add "NEW" text
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("_op" text, "K" text, "N" text, "_request" integer, "_seq" integer)
insert into "S"."T" () select * from...
drop table temp.anydelta_rows

with c as (select * from pragma_tab...
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (I,b,1,x,2,1) (D,a,1,x,2,2)
commit

-- mode = 'history'; no key: read

-- mode = 'additive'; group_by = ['K']: create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '68afb7bdcb7cb371', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" integer, "_rows" integer)
create unique index "S"."anydelta_RA...
create temporary table "anydelta_RANDOM" as select "K", "N", "_rows", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (a,1,1,0,1)
update "S"."T" as t set "N" = anydelta_add(t."N", s."N", -1), "_rows" = anydelta_add(t."_rows", s."_rows", -1) from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and 1 = 1
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
delete from "S"."T" where "_rows" = 0
drop table "anydelta_RANDOM"
commit

-- mode = 'additive'; group_by = ['K']: widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68afb7bdcb7cb371', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("K" text, "N" text, "_rows" integer)
insert into "S"."T" () select * from...
drop table temp.anydelta_rows

with c as (select * from pragma_tab...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (null,1,0,0,1) (a,-1,-1,0,2) (b,1,1,0,3)
update "S"."T" as t set "N" = anydelta_add(t."N", s."N", 2), "_rows" = anydelta_add(t."_rows", s."_rows", -1) from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and 1 = 1
update "S"."T" as t set "N" = anydelta_add(t."N", s."N", 2), "_rows" = anydelta_add(t."_rows", s."_rows", -1) from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and 1 = 1
insert into "S"."T" ("K", "N", "_row...
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
delete from "S"."T" where "_rows" = 0
drop table "anydelta_RANDOM"
commit

-- mode = 'additive'; group_by = ['K']: read
select * from "S"."T"

-- mode = 'scd2': create and load
create table "S"."anydelta_positions...
begin
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('t', 'f', 1, 'uuid1', '2bdc03a6fa984cd8', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" integer, "_valid_from" text, "_valid_to" text)
-- into "S"."T": (a,1,1970-01-02T00:00:00,null)
create index "S"."anydelta_RANDOM" on "T" ("K", "_valid_to")
commit

-- mode = 'scd2': widen, add a column and apply
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '2bdc03a6fa984cd8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 't' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0

select name, type from pragma_table...
alter table "S"."T" add "NEW" text
select sql from sqlite_master where ...
select name from pragma_table_info('T')
create temporary table anydelta_rows...
drop table "S"."T"
create table "S"."T" ("K" text, "N" text, "_valid_from" text, "_valid_to" text)
insert into "S"."T" () select * from...
drop table temp.anydelta_rows

with c as (select * from pragma_tab...
update "S"."T" set "NEW" = '' where ...
create temporary table "anydelta_RANDOM" as select "K", "N", "NEW", "_valid_from", "_valid_to", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,1970-01-03T00:00:00,null,73,1) (a,null,null,1970-01-03T00:00:00,null,68,2) (null,3,x,1970-01-03T00:00:00,null,85,3)
update "anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_to") from "S"."T" t where 1 = 1 and t."K" = "anydelta_RANDOM"."K" and t."_valid_to" is not null and t."_valid_to" > "anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" = "anydelta_RANDOM"."K" and t."_valid_to" is not null and t."_valid_to" > "anydelta_RANDOM"."_valid_from")
update "anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_to") from "S"."T" t where 1 = 1 and t."K" is null and "anydelta_RANDOM"."K" is null and t."_valid_to" is not null and t."_valid_to" > "anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and "anydelta_RANDOM"."K" is null and t."_valid_to" is not null and t."_valid_to" > "anydelta_RANDOM"."_valid_from")
update "anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_from") from "S"."T" t where 1 = 1 and t."K" = "anydelta_RANDOM"."K" and t."_valid_to" is null and t."_valid_from" > "anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" = "anydelta_RANDOM"."K" and t."_valid_to" is null and t."_valid_from" > "anydelta_RANDOM"."_valid_from")
update "anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_from") from "S"."T" t where 1 = 1 and t."K" is null and "anydelta_RANDOM"."K" is null and t."_valid_to" is null and t."_valid_from" > "anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and "anydelta_RANDOM"."K" is null and t."_valid_to" is null and t."_valid_from" > "anydelta_RANDOM"."_valid_from")
update "S"."T" as t set "_valid_to" = s."_valid_from" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and t."_valid_to" is null
update "S"."T" as t set "_valid_to" = s."_valid_from" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and t."_valid_to" is null
insert into "S"."T" ("K", "N", "NEW", "_valid_from", "_valid_to") select s."K", s."N", s."NEW", s."_valid_from", s."_valid_to" from "anydelta_RANDOM" s where s."_anydelta_mark" <> 68
drop table "anydelta_RANDOM"
commit

-- mode = 'scd2': expire
begin

with c as (select * from pragma_tab...
delete from "S"."T" where "_valid_to" < '1970-01-02T00:00:00'
commit

-- mode = 'scd2': read
select * from "S"."T" where "_valid_to" is null
