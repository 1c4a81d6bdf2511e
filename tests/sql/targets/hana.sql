
-- mode = 'mirror': create and load
create table "S"."anydelta_positions" ("table_name" nvarchar(255) not null primary key, "feed" nvarchar(5000), "request" bigint, "uuid" nvarchar(5000), "meaning" nvarchar(5000), "layout" nvarchar(5000))
delete from "S"."anydelta_positions" where "table_name" = 'T'
create table "S"."T" ("K" nvarchar(5000), "N" bigint)
create unique index "anydelta_RANDOM" on "S"."T" ("K")
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', 'b346afe229fdcc22', 'HEX:dbfc08717d07adff')
-- into "S"."T": (a,1)
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_columns where schema_name = 'S' and table_name = 'T' and column_name not like '$%' order by position
select column_name, length from sys.table_columns where schema_name = 'S' and table_name = 'T' and data_type_name like '%CHAR'
alter table "S"."T" add ("NEW" nvarchar(5000))
alter table "S"."T" alter ("N" decimal(21,2))
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", "NEW", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where "NEW" is null
-- into "#anydelta_RANDOM": (b,1,x,73,1) (a,1,x,68,2) (null,3,x,85,3)
delete from "S"."T" t where exists (select 1 from "#anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 68)
delete from "S"."T" t where exists (select 1 from "#anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 68)
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 85) when matched then update set "N" = s."N", "NEW" = s."NEW"
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 85) when matched then update set "N" = s."N", "NEW" = s."NEW"
insert into "S"."T" ("K", "N", "NEW") select s."K", s."N", s."NEW" from "#anydelta_RANDOM" s where s."_anydelta_mark" = 73
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': repeat
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
create local temporary column table ...
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
-- into "#anydelta_RANDOM": (b,1,x,85,1) (a,1,x,68,2) (null,3,x,85,3)
delete from "S"."T" t where exists (...
delete from "S"."T" t where exists (...
merge into "S"."T" t using "#anydelt...
merge into "S"."T" t using "#anydelt...
insert into "S"."T" ("K", "N", "NEW"...
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': read
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select "K", "N", "NEW", "_anydelta_mark", "_anydelta_row" from "S"."T"

-- mode = 'mirror': a long value
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
select column_name from sys.table_columns where schema_name = 'S' and table_name = 'T' and data_type_name in ('NVARCHAR', 'VARBINARY') and length = 5000
alter table "S"."T" alter ("NEW" nclob)
create local temporary column table ...
begin
update "S"."anydelta_positions" set ...
-- into "#anydelta_RANDOM": (c,1,HEX:5e9ae82621789e93,73,1)
insert into "S"."T" ("K", "N", "NEW"...
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': an empty key
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
create local temporary column table ...
begin
update "S"."anydelta_positions" set ...
-- into "#anydelta_RANDOM": (,1,x,73,1)
insert into "S"."T" ("K", "N", "NEW"...
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': a wide layout
select "layout" from "S"."anydelta_positions" where "uuid" = '33a845f696220b54461018c04c4e0644' order by "request"
insert into "S"."anydelta_positions" ("table_name", "request", "uuid", "layout") values ('layout 33a845f696220b54461018c04c4e0644 0', 0, '33a845f696220b54461018c04c4e0644', 'HEX:4532a837440248d3')
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:d9831936b7e28f6c+33a845f696220b54461018c04c4e0644' where "table_name" = 'T' and "uuid" = 'uuid2'

-- mode = 'mirror': position
select "feed", "request", "uuid", "meaning", "layout" from "S"."anydelta_positions" where "table_name" = 'T'

-- mode = 'mirror': look for rows
select case when exists (select 1 from "S"."T") then 1 else 0 end from dummy

-- mode = 'mirror': move
update "S"."anydelta_positions" set "feed" = 'f', "request" = 3, "uuid" = 'uuid3', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'

-- mode = 'mirror': adopt
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
select * from (select "K" from "S"."T") c where 1 = 0
select count(*) from (select "K" k from "S"."T" where 1 = 0 union all select 'a' from dummy) u where k = 'A' or k = 'a '
create local temporary column table ...
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 2, 'uuid2', 'b346afe229fdcc22', 'HEX:60de4713dbfac77f')
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': load again
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
select * from (select "K" from "S"."...
select count(*) from (select "K" k f...
create local temporary column table ...
begin
update "S"."anydelta_positions" set ...
delete from "S"."T" where 1 = 1
-- into "S"."T": (a,1,x)
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror': load under another layout
drop table "S"."T"
delete from "S"."anydelta_positions"...
create table "S"."T" ("K" nvarchar(5...
create unique index "anydelta_RANDOM...
create local temporary column table ...
begin
insert into "S"."anydelta_positions"...
-- into "S"."T": (a,1)
commit
drop table "#anydelta_RANDOM"

-- mode = 'mirror'; no key: create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("K" nvarchar(5...
create local temporary column table ...
create local temporary column table "#anydelta_RANDOM" as (select "K", "N" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', 'b346afe229fdcc22', '02024b0000000000024e01000000000000010100')
-- into "S"."T": (a,1)
commit
drop table "#anydelta_RANDOM"
drop table "#anydelta_RANDOM"

-- mode = 'mirror'; no key: widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" add ("NEW" nvarc...
alter table "S"."T" alter ("N" decim...
create local temporary column table ...
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", "NEW" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where ...
-- into "#anydelta_RANDOM": (a,1,x,1,1)
insert into "#anydelta_RANDOM" ("K", "N", "NEW") select "K", "N", "NEW" from (select t."K", t."N", t."NEW", s."_anydelta_mark", row_number() over (partition by s."_anydelta_row" order by s."_anydelta_mark") "_anydelta_copy" from "S"."T" t join "#anydelta_RANDOM" s on (t."K" = s."K" or (t."K" is null and s."K" is null)) and (t."N" = s."N" or (t."N" is null and s."N" is null)) and (t."NEW" = s."NEW" or (t."NEW" is null and s."NEW" is null))) c where "_anydelta_copy" > "_anydelta_mark"
delete from "S"."T" t where exists (select 1 from "#anydelta_RANDOM" s where (t."K" = s."K" or (t."K" is null and s."K" is null)) and (t."N" = s."N" or (t."N" is null and s."N" is null)) and (t."NEW" = s."NEW" or (t."NEW" is null and s."NEW" is null)))
insert into "S"."T" ("K", "N", "NEW") select "K", "N", "NEW" from "#anydelta_RANDOM"
delete from "#anydelta_RANDOM" where 1 = 1
-- into "S"."T": (b,1,x)
commit
drop table "#anydelta_RANDOM"
drop table "#anydelta_RANDOM"

-- mode = 'mirror'; no key: read
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select "K", "N", "NEW" from "S"."T"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("K" nvarchar(5000), "M" bigint, "_change_type" nvarchar(5000), "R" bigint)
create unique index "anydelta_RANDOM...
create local temporary column table "#anydelta_RANDOM" as (select "K", "M", "_change_type", "R", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '06a2368a42592fbb', 'HEX:dbfc08717d07adff')
-- into "S"."T": (a,1,A,1)
commit
drop table "#anydelta_RANDOM"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" add ("NEW" nvarc...
alter table "S"."T" alter ("M" decimal(21,2))
create local temporary column table "#anydelta_RANDOM" as (select "K", "M", "NEW", "_change_type", "R", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where "NEW" is null and "_change_type" = 'A'
-- into "#anydelta_RANDOM": (b,1,x,A,2,73,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" = s."K" and 1 = 1) when matched then update set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R"
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" is null and s."K" is null and 1 = 1) when matched then update set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R"
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "#anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "#anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
commit
drop table "#anydelta_RANDOM"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: repeat
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
create local temporary column table ...
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
-- into "#anydelta_RANDOM": (b,1,x,A,2,85,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
merge into "S"."T" t using "#anydelt...
merge into "S"."T" t using "#anydelt...
insert into "S"."T" ("K", "M", "NEW"...
insert into "S"."T" ("K", "M", "NEW"...
commit
drop table "#anydelta_RANDOM"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: expire
begin
delete from "S"."T" where "R" <= 2 and "_change_type" = 'D'
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: read
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select "K", "M", "NEW", "_change_type", "R", "_anydelta_mark", "_anydelta_row" from "S"."T" where "_change_type" = 'A'

-- mode = 'history'; shape = 'bw': create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("RECORDMODE" nvarchar(5000), "K" nvarchar(5000), "N" bigint, "_request" bigint, "_seq" bigint)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '5c120f04640c5374', 'HEX:dbfc08717d07adff')
-- into "S"."T": (N,a,1,1,1)
commit

-- mode = 'history'; shape = 'bw': widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" add ("NEW" nvarc...
alter table "S"."T" alter ("N" decim...
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (N,b,1,x,2,1) (R,a,-1,x,2,2) (X,null,-2,x,2,3) (,null,3,x,2,4)
commit

-- mode = 'history'; shape = 'bw': repeat
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
delete from "S"."T" where "_request" = 2
-- into "S"."T": (N,b,1,x,2,1) (R,a,...
commit

-- mode = 'history'; shape = 'bw': expire
begin
delete from "S"."T" where "_request" <= 2
commit

-- mode = 'history'; shape = 'bw': read

-- mode = 'history'; shape = 'debezium': create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("before" nvarchar(5000), "after" nvarchar(5000), "source" nvarchar(5000), "op" nvarchar(5000), "ts_ms" bigint, "_request" bigint)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '8fbc0e4e6c0264b8', 'HEX:dbfc08717d07adff')
-- into "S"."T": (null,{"K":"a","N":1},{"connector":"anydelta","name":"f","request":1,"sequence":1,"table":"f","ts_ms":86400000,"snapshot":"false","key":{"K":"a"}},c,86400000,1)
commit

-- mode = 'history'; shape = 'debezium': widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '8fbc0e4e6c0264b8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
-- into "S"."T": (null,{"K":"b","N":"1.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":1,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"b"}},c,172800000,2) ({"K":"a","N":"1.00","NEW":"x"},null,{"connector":"anydelta","name":"f","request":2,"sequence":2,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"a"}},d,172800000,2) ({"K":null,"N":"2.00","NEW":"x"},{"K":null,"N":"3.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":3,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":null}},u,172800000,2)
commit

-- mode = 'history'; shape = 'debezium': read

-- mode = 'history'; no key: create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("_op" nvarchar(5000), "K" nvarchar(5000), "N" bigint, "_request" bigint, "_seq" bigint)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '68d4db21c7ffbd7a', '02024b0000000000024e01000000000000010100')
-- into "S"."T": (I,a,1,1,1)
commit

-- mode = 'history'; no key: widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" add ("NEW" nvarc...
alter table "S"."T" alter ("N" decim...
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68d4db21c7ffbd7a', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (I,b,1,x,2,1) (D,a,1,x,2,2)
commit

-- mode = 'history'; no key: read

-- mode = 'additive'; group_by = ['K']: create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("K" nvarchar(5000), "N" bigint, "_rows" bigint)
create unique index "anydelta_RANDOM...
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", "_rows", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '68afb7bdcb7cb371', 'HEX:dbfc08717d07adff')
-- into "#anydelta_RANDOM": (a,1,1,0,1)
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" = s."K" and 1 = 1) when matched then update set "N" = t."N" + s."N", "_rows" = t."_rows" + s."_rows"
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "#anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
delete from "S"."T" where "_rows" = 0
commit
drop table "#anydelta_RANDOM"

-- mode = 'additive'; group_by = ['K']: widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" alter ("N" decimal(38,2))
create local temporary column table ...
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68afb7bdcb7cb371', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
-- into "#anydelta_RANDOM": (null,1,0,0,1) (a,-1,-1,0,2) (b,1,1,0,3)
merge into "S"."T" t using "#anydelt...
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" is null and s."K" is null and 1 = 1) when matched then update set "N" = t."N" + s."N", "_rows" = t."_rows" + s."_rows"
insert into "S"."T" ("K", "N", "_row...
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "#anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
delete from "S"."T" where "_rows" = 0
commit
drop table "#anydelta_RANDOM"

-- mode = 'additive'; group_by = ['K']: read
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select "K", "N", "_rows", "_anydelta_mark", "_anydelta_row" from "S"."T"

-- mode = 'scd2': create and load
create table "S"."anydelta_positions...
delete from "S"."anydelta_positions"...
create table "S"."T" ("K" nvarchar(5000), "N" bigint, "_valid_from" timestamp, "_valid_to" timestamp)
create index "anydelta_RANDOM" on "S"."T" ("K", "_valid_to")
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", "_valid_from", "_valid_to", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '2bdc03a6fa984cd8', 'HEX:dbfc08717d07adff')
-- into "S"."T": (a,1,1970-01-02T00:00:00,null)
commit
drop table "#anydelta_RANDOM"

-- mode = 'scd2': widen, add a column and apply
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select column_name, length from sys....
alter table "S"."T" add ("NEW" nvarc...
alter table "S"."T" alter ("N" decim...
create local temporary column table "#anydelta_RANDOM" as (select "K", "N", "NEW", "_valid_from", "_valid_to", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from (select 1 "_anydelta_one" from dummy) o left join "S"."T" on 1 = 0 where 1 = 0)
begin
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '2bdc03a6fa984cd8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
update "S"."T" set "NEW" = '' where ...
-- into "#anydelta_RANDOM": (b,1,x,1970-01-03T00:00:00,null,73,1) (a,null,null,1970-01-03T00:00:00,null,68,2) (null,3,x,1970-01-03T00:00:00,null,85,3)
update "#anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_to") from "S"."T" t where 1 = 1 and t."K" = "#anydelta_RANDOM"."K" and t."_valid_to" is not null and t."_valid_to" > "#anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" = "#anydelta_RANDOM"."K" and t."_valid_to" is not null and t."_valid_to" > "#anydelta_RANDOM"."_valid_from")
update "#anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_to") from "S"."T" t where 1 = 1 and t."K" is null and "#anydelta_RANDOM"."K" is null and t."_valid_to" is not null and t."_valid_to" > "#anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and "#anydelta_RANDOM"."K" is null and t."_valid_to" is not null and t."_valid_to" > "#anydelta_RANDOM"."_valid_from")
update "#anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_from") from "S"."T" t where 1 = 1 and t."K" = "#anydelta_RANDOM"."K" and t."_valid_to" is null and t."_valid_from" > "#anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" = "#anydelta_RANDOM"."K" and t."_valid_to" is null and t."_valid_from" > "#anydelta_RANDOM"."_valid_from")
update "#anydelta_RANDOM" set "_valid_from" = (select max(t."_valid_from") from "S"."T" t where 1 = 1 and t."K" is null and "#anydelta_RANDOM"."K" is null and t."_valid_to" is null and t."_valid_from" > "#anydelta_RANDOM"."_valid_from") where exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and "#anydelta_RANDOM"."K" is null and t."_valid_to" is null and t."_valid_from" > "#anydelta_RANDOM"."_valid_from")
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" = s."K" and t."_valid_to" is null) when matched then update set "_valid_to" = s."_valid_from"
merge into "S"."T" t using "#anydelta_RANDOM" s on (1 = 1 and t."K" is null and s."K" is null and t."_valid_to" is null) when matched then update set "_valid_to" = s."_valid_from"
insert into "S"."T" ("K", "N", "NEW", "_valid_from", "_valid_to") select s."K", s."N", s."NEW", s."_valid_from", s."_valid_to" from "#anydelta_RANDOM" s where s."_anydelta_mark" <> 68
commit
drop table "#anydelta_RANDOM"

-- mode = 'scd2': expire
begin
delete from "S"."T" where "_valid_to" < timestamp '1970-01-02 00:00:00'
commit

-- mode = 'scd2': read
select * from "S"."T" where 1 = 0
select column_name from sys.table_co...
select "K", "N", "NEW", "_valid_from", "_valid_to", "_anydelta_mark", "_anydelta_row" from "S"."T" where "_valid_to" is null
