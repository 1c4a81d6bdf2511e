
-- mode = 'mirror': create and load
create table [S].[anydelta_positions] ([table_name] nvarchar(255) not null primary key, [feed] nvarchar(max) collate Latin1_General_100_BIN2, [request] bigint, [uuid] nvarchar(max) collate Latin1_General_100_BIN2, [meaning] nvarchar(max) collate Latin1_General_100_BIN2, [layout] nvarchar(max) collate Latin1_General_100_BIN2)
begin
delete from [S].[anydelta_positions] where [table_name] = N'T'
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'b346afe229fdcc22', N'HEX:dbfc08717d07adff')
create table [S].[T] ([K] nvarchar(200) collate Latin1_General_100_BIN2, [N] bigint)
-- into [S].[T]: (a,1)
create index [anydelta_RANDOM] on [S].[T] ([K])
commit

-- mode = 'mirror': widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'b346afe229fdcc22', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where object_id = object_id(N'[S].[T]') and (isnull(columnproperty(object_id, name, 'IsHidden'), 0) = 0 or columnproperty(object_id, name, 'GeneratedAlwaysType') > 0) order by column_id
select name, columnproperty(object_id, name, 'precision') from sys.columns where object_id = object_id(N'[S].[T]') and max_length > 0 and type_name(system_type_id) like '%char'
alter table [S].[T] add [NEW] nvarchar(max) collate Latin1_General_100_BIN2
alter table [S].[T] alter column [N] decimal(21,2)
update [S].[T] set [NEW] = '' where [NEW] is null
select [K], [N], [NEW], 2147483647 [_anydelta_mark], 999999999999 [_anydelta_row] into [#anydelta_RANDOM] from (select 1 [_anydelta_one]) o left join [S].[T] on 1 = 0 where 1 = 0
-- into [#anydelta_RANDOM]: (b,1,x,73,1) (a,1,x,68,2) (null,3,x,85,3)
delete t from [S].[T] t join [#anydelta_RANDOM] s on 1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and s.[_anydelta_mark] = 68
delete t from [S].[T] t join [#anydelta_RANDOM] s on 1 = 1 and t.[K] is null and s.[K] is null and s.[_anydelta_mark] = 68
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and s.[_anydelta_mark] = 85) when matched then update set [N] = s.[N], [NEW] = s.[NEW];
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] is null and s.[K] is null and s.[_anydelta_mark] = 85) when matched then update set [N] = s.[N], [NEW] = s.[NEW];
insert into [S].[T] ([K], [N], [NEW]) select s.[K], s.[N], s.[NEW] from [#anydelta_RANDOM] s where s.[_anydelta_mark] = 73
drop table [#anydelta_RANDOM]
commit

-- mode = 'mirror': repeat
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'b346afe229fdcc22', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid2'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
select [K], [N], [NEW], 2147483647 [...
-- into [#anydelta_RANDOM]: (b,1,x,85,1) (a,1,x,68,2) (null,3,x,85,3)
delete t from [S].[T] t join [#anyde...
delete t from [S].[T] t join [#anyde...
merge into [S].[T] t using [#anydelt...
merge into [S].[T] t using [#anydelt...
insert into [S].[T] ([K], [N], [NEW]...
drop table [#anydelta_RANDOM]
commit

-- mode = 'mirror': read
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select [K], [N], [NEW], [_anydelta_mark], [_anydelta_row] from [S].[T]

-- mode = 'mirror': position
select [feed], [request], [uuid], [meaning], [layout] from [S].[anydelta_positions] where [table_name] = N'T'

-- mode = 'mirror': look for rows
select case when exists (select 1 from [S].[T]) then 1 else 0 end

-- mode = 'mirror': move
update [S].[anydelta_positions] set [feed] = N'f', [request] = 3, [uuid] = N'uuid3', [meaning] = N'b346afe229fdcc22', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid2'

-- mode = 'mirror': adopt
begin
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 2, N'uuid2', N'b346afe229fdcc22', N'HEX:60de4713dbfac77f')
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
select * from (select [K] from [S].[T]) c where 1 = 0
select count(*) from (select [K] k from [S].[T] where 1 = 0 union all select 'a') u where k = 'A'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
commit

-- mode = 'mirror': load again
begin
update [S].[anydelta_positions] set ...
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
select * from (select [K] from [S].[...
select count(*) from (select [K] k f...
delete from [S].[T] where 1 = 1
-- into [S].[T]: (a,1,x)
commit

-- mode = 'mirror': load under another layout
begin
drop table [S].[T]
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions]...
create table [S].[T] ([K] nvarchar(2...
-- into [S].[T]: (a,1)
create index [anydelta_RANDOM] on [S...
commit

-- mode = 'mirror'; no key: create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'b346afe229fdcc22', N'02024b0000000000024e01000000000000010100')
create table [S].[T] ([K] nvarchar(max) collate Latin1_General_100_BIN2, [N] bigint)
-- into [S].[T]: (a,1)
commit

-- mode = 'mirror'; no key: widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'b346afe229fdcc22', [layout] = N'HEX:ad95c0c15bc52e01' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] add [NEW] nvarch...
alter table [S].[T] alter column [N]...
update [S].[T] set [NEW] = '' where ...
select [K], [N], [NEW], 2147483647 [...
select [K], [N], [NEW] into [#anydelta_RANDOM] from (select 1 [_anydelta_one]) o left join [S].[T] on 1 = 0 where 1 = 0
-- into [#anydelta_RANDOM]: (a,1,x,1,1)
insert into [#anydelta_RANDOM] ([K], [N], [NEW]) select [K], [N], [NEW] from (select t.[K], t.[N], t.[NEW], s.[_anydelta_mark], row_number() over (partition by s.[_anydelta_row] order by s.[_anydelta_mark]) [_anydelta_copy] from [S].[T] t join [#anydelta_RANDOM] s on (t.[K] = s.[K] or (t.[K] is null and s.[K] is null)) and (t.[N] = s.[N] or (t.[N] is null and s.[N] is null)) and (t.[NEW] = s.[NEW] or (t.[NEW] is null and s.[NEW] is null)) and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and coalesce(datalength(t.[NEW]), 0) = coalesce(datalength(s.[NEW]), 0)) c where [_anydelta_copy] > [_anydelta_mark]
delete t from [S].[T] t join [#anydelta_RANDOM] s on (t.[K] = s.[K] or (t.[K] is null and s.[K] is null)) and (t.[N] = s.[N] or (t.[N] is null and s.[N] is null)) and (t.[NEW] = s.[NEW] or (t.[NEW] is null and s.[NEW] is null)) and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and coalesce(datalength(t.[NEW]), 0) = coalesce(datalength(s.[NEW]), 0)
insert into [S].[T] ([K], [N], [NEW]) select [K], [N], [NEW] from [#anydelta_RANDOM]
delete from [#anydelta_RANDOM] where 1 = 1
-- into [S].[T]: (b,1,x)
drop table [#anydelta_RANDOM]
drop table [#anydelta_RANDOM]
commit

-- mode = 'mirror'; no key: read
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select [K], [N], [NEW] from [S].[T]

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'06a2368a42592fbb', N'HEX:dbfc08717d07adff')
create table [S].[T] ([K] nvarchar(200) collate Latin1_General_100_BIN2, [M] bigint, [_change_type] nvarchar(max) collate Latin1_General_100_BIN2, [R] bigint)
-- into [S].[T]: (a,1,A,1)
create index [anydelta_RANDOM] on [S...
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'06a2368a42592fbb', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] add [NEW] nvarch...
alter table [S].[T] alter column [M] decimal(21,2)
update [S].[T] set [NEW] = '' where [NEW] is null and [_change_type] = 'A'
select [K], [M], [NEW], [_change_type], [R], 2147483647 [_anydelta_mark], 999999999999 [_anydelta_row] into [#anydelta_RANDOM] from (select 1 [_anydelta_one]) o left join [S].[T] on 1 = 0 where 1 = 0
-- into [#anydelta_RANDOM]: (b,1,x,A,2,73,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and 1 = 1) when matched then update set [M] = s.[M], [NEW] = s.[NEW], [_change_type] = s.[_change_type], [R] = s.[R];
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] is null and s.[K] is null and 1 = 1) when matched then update set [M] = s.[M], [NEW] = s.[NEW], [_change_type] = s.[_change_type], [R] = s.[R];
insert into [S].[T] ([K], [M], [NEW], [_change_type], [R]) select s.[K], s.[M], s.[NEW], s.[_change_type], s.[R] from [#anydelta_RANDOM] s where 1 = 1 and s.[K] is not null and not exists (select 1 from [S].[T] t where 1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0))
insert into [S].[T] ([K], [M], [NEW], [_change_type], [R]) select s.[K], s.[M], s.[NEW], s.[_change_type], s.[R] from [#anydelta_RANDOM] s where 1 = 1 and s.[K] is null and not exists (select 1 from [S].[T] t where 1 = 1 and t.[K] is null and s.[K] is null)
drop table [#anydelta_RANDOM]
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: repeat
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'06a2368a42592fbb', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid2'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
select [K], [M], [NEW], [_change_typ...
-- into [#anydelta_RANDOM]: (b,1,x,A,2,85,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
merge into [S].[T] t using [#anydelt...
merge into [S].[T] t using [#anydelt...
insert into [S].[T] ([K], [M], [NEW]...
insert into [S].[T] ([K], [M], [NEW]...
drop table [#anydelta_RANDOM]
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: expire
begin
delete from [S].[T] where [R] <= 2 and [_change_type] = 'D'
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: read
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select [K], [M], [NEW], [_change_type], [R], [_anydelta_mark], [_anydelta_row] from [S].[T] where [_change_type] = 'A'

-- mode = 'history'; shape = 'bw': create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'5c120f04640c5374', N'HEX:dbfc08717d07adff')
create table [S].[T] ([RECORDMODE] nvarchar(max) collate Latin1_General_100_BIN2, [K] nvarchar(max) collate Latin1_General_100_BIN2, [N] bigint, [_request] bigint, [_seq] bigint)
-- into [S].[T]: (N,a,1,1,1)
commit

-- mode = 'history'; shape = 'bw': widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'5c120f04640c5374', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] add [NEW] nvarch...
alter table [S].[T] alter column [N]...
update [S].[T] set [NEW] = '' where ...
-- into [S].[T]: (N,b,1,x,2,1) (R,a,-1,x,2,2) (X,null,-2,x,2,3) (,null,3,x,2,4)
commit

-- mode = 'history'; shape = 'bw': repeat
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'5c120f04640c5374', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid2'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
delete from [S].[T] where [_request] = 2
-- into [S].[T]: (N,b,1,x,2,1) (R,a,...
commit

-- mode = 'history'; shape = 'bw': expire
begin
delete from [S].[T] where [_request] <= 2
commit

-- mode = 'history'; shape = 'bw': read

-- mode = 'history'; shape = 'debezium': create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'8fbc0e4e6c0264b8', N'HEX:dbfc08717d07adff')
create table [S].[T] ([before] nvarchar(max) collate Latin1_General_100_BIN2, [after] nvarchar(max) collate Latin1_General_100_BIN2, [source] nvarchar(max) collate Latin1_General_100_BIN2, [op] nvarchar(max) collate Latin1_General_100_BIN2, [ts_ms] bigint, [_request] bigint)
-- into [S].[T]: (null,{"K":"a","N":1},{"connector":"anydelta","name":"f","request":1,"sequence":1,"table":"f","ts_ms":86400000,"snapshot":"false","key":{"K":"a"}},c,86400000,1)
commit

-- mode = 'history'; shape = 'debezium': widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'8fbc0e4e6c0264b8', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
-- into [S].[T]: (null,{"K":"b","N":"1.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":1,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"b"}},c,172800000,2) ({"K":"a","N":"1.00","NEW":"x"},null,{"connector":"anydelta","name":"f","request":2,"sequence":2,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"a"}},d,172800000,2) ({"K":null,"N":"2.00","NEW":"x"},{"K":null,"N":"3.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":3,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":null}},u,172800000,2)
commit

-- mode = 'history'; shape = 'debezium': read

-- mode = 'history'; no key: create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'68d4db21c7ffbd7a', N'02024b0000000000024e01000000000000010100')
create table [S].[T] ([_op] nvarchar(max) collate Latin1_General_100_BIN2, [K] nvarchar(max) collate Latin1_General_100_BIN2, [N] bigint, [_request] bigint, [_seq] bigint)
-- into [S].[T]: (I,a,1,1,1)
commit

-- mode = 'history'; no key: widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'68d4db21c7ffbd7a', [layout] = N'HEX:ad95c0c15bc52e01' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] add [NEW] nvarch...
alter table [S].[T] alter column [N]...
update [S].[T] set [NEW] = '' where ...
-- into [S].[T]: (I,b,1,x,2,1) (D,a,1,x,2,2)
commit

-- mode = 'history'; no key: read

-- mode = 'additive'; group_by = ['K']: create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'68afb7bdcb7cb371', N'HEX:dbfc08717d07adff')
create table [S].[T] ([K] nvarchar(200) collate Latin1_General_100_BIN2, [N] bigint, [_rows] bigint)
create index [anydelta_RANDOM] on [S...
select [K], [N], [_rows], 2147483647 [_anydelta_mark], 999999999999 [_anydelta_row] into [#anydelta_RANDOM] from (select 1 [_anydelta_one]) o left join [S].[T] on 1 = 0 where 1 = 0
-- into [#anydelta_RANDOM]: (a,1,1,0,1)
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and 1 = 1) when matched then update set [N] = t.[N] + s.[N], [_rows] = t.[_rows] + s.[_rows];
insert into [S].[T] ([K], [N], [_rows]) select s.[K], s.[N], s.[_rows] from [#anydelta_RANDOM] s where 1 = 1 and s.[K] is not null and not exists (select 1 from [S].[T] t where 1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0))
delete from [S].[T] where [_rows] = 0
drop table [#anydelta_RANDOM]
commit

-- mode = 'additive'; group_by = ['K']: widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'68afb7bdcb7cb371', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] alter column [N] decimal(38,2)
select [K], [N], [_rows], 2147483647...
-- into [#anydelta_RANDOM]: (null,1,0,0,1) (a,-1,-1,0,2) (b,1,1,0,3)
merge into [S].[T] t using [#anydelt...
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] is null and s.[K] is null and 1 = 1) when matched then update set [N] = t.[N] + s.[N], [_rows] = t.[_rows] + s.[_rows];
insert into [S].[T] ([K], [N], [_row...
insert into [S].[T] ([K], [N], [_rows]) select s.[K], s.[N], s.[_rows] from [#anydelta_RANDOM] s where 1 = 1 and s.[K] is null and not exists (select 1 from [S].[T] t where 1 = 1 and t.[K] is null and s.[K] is null)
delete from [S].[T] where [_rows] = 0
drop table [#anydelta_RANDOM]
commit

-- mode = 'additive'; group_by = ['K']: read
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select [K], [N], [_rows], [_anydelta_mark], [_anydelta_row] from [S].[T]

-- mode = 'scd2': create and load
create table [S].[anydelta_positions...
begin
delete from [S].[anydelta_positions]...
insert into [S].[anydelta_positions] ([table_name], [feed], [request], [uuid], [meaning], [layout]) values (N'T', N'f', 1, N'uuid1', N'2bdc03a6fa984cd8', N'HEX:dbfc08717d07adff')
create table [S].[T] ([K] nvarchar(200) collate Latin1_General_100_BIN2, [N] bigint, [_valid_from] datetime2, [_valid_to] datetime2)
-- into [S].[T]: (a,1,1970-01-02T00:00:00,null)
create index [anydelta_RANDOM] on [S].[T] ([K], [_valid_to])
commit

-- mode = 'scd2': widen, add a column and apply
begin
update [S].[anydelta_positions] set [feed] = N'f', [request] = 2, [uuid] = N'uuid2', [meaning] = N'2bdc03a6fa984cd8', [layout] = N'HEX:60de4713dbfac77f' where [table_name] = N'T' and [uuid] = N'uuid1'
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select name, columnproperty(object_i...
alter table [S].[T] add [NEW] nvarch...
alter table [S].[T] alter column [N]...
update [S].[T] set [NEW] = '' where ...
select [K], [N], [NEW], [_valid_from], [_valid_to], 2147483647 [_anydelta_mark], 999999999999 [_anydelta_row] into [#anydelta_RANDOM] from (select 1 [_anydelta_one]) o left join [S].[T] on 1 = 0 where 1 = 0
-- into [#anydelta_RANDOM]: (b,1,x,1970-01-03T00:00:00,null,73,1) (a,null,null,1970-01-03T00:00:00,null,68,2) (null,3,x,1970-01-03T00:00:00,null,85,3)
update [#anydelta_RANDOM] set [_valid_from] = (select max(t.[_valid_to]) from [S].[T] t where 1 = 1 and t.[K] = [#anydelta_RANDOM].[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength([#anydelta_RANDOM].[K]), 0) and t.[_valid_to] is not null and t.[_valid_to] > [#anydelta_RANDOM].[_valid_from]) where exists (select 1 from [S].[T] t where 1 = 1 and t.[K] = [#anydelta_RANDOM].[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength([#anydelta_RANDOM].[K]), 0) and t.[_valid_to] is not null and t.[_valid_to] > [#anydelta_RANDOM].[_valid_from])
update [#anydelta_RANDOM] set [_valid_from] = (select max(t.[_valid_to]) from [S].[T] t where 1 = 1 and t.[K] is null and [#anydelta_RANDOM].[K] is null and t.[_valid_to] is not null and t.[_valid_to] > [#anydelta_RANDOM].[_valid_from]) where exists (select 1 from [S].[T] t where 1 = 1 and t.[K] is null and [#anydelta_RANDOM].[K] is null and t.[_valid_to] is not null and t.[_valid_to] > [#anydelta_RANDOM].[_valid_from])
update [#anydelta_RANDOM] set [_valid_from] = (select max(t.[_valid_from]) from [S].[T] t where 1 = 1 and t.[K] = [#anydelta_RANDOM].[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength([#anydelta_RANDOM].[K]), 0) and t.[_valid_to] is null and t.[_valid_from] > [#anydelta_RANDOM].[_valid_from]) where exists (select 1 from [S].[T] t where 1 = 1 and t.[K] = [#anydelta_RANDOM].[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength([#anydelta_RANDOM].[K]), 0) and t.[_valid_to] is null and t.[_valid_from] > [#anydelta_RANDOM].[_valid_from])
update [#anydelta_RANDOM] set [_valid_from] = (select max(t.[_valid_from]) from [S].[T] t where 1 = 1 and t.[K] is null and [#anydelta_RANDOM].[K] is null and t.[_valid_to] is null and t.[_valid_from] > [#anydelta_RANDOM].[_valid_from]) where exists (select 1 from [S].[T] t where 1 = 1 and t.[K] is null and [#anydelta_RANDOM].[K] is null and t.[_valid_to] is null and t.[_valid_from] > [#anydelta_RANDOM].[_valid_from])
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] = s.[K] and coalesce(datalength(t.[K]), 0) = coalesce(datalength(s.[K]), 0) and t.[_valid_to] is null) when matched then update set [_valid_to] = s.[_valid_from];
merge into [S].[T] t using [#anydelta_RANDOM] s on (1 = 1 and t.[K] is null and s.[K] is null and t.[_valid_to] is null) when matched then update set [_valid_to] = s.[_valid_from];
insert into [S].[T] ([K], [N], [NEW], [_valid_from], [_valid_to]) select s.[K], s.[N], s.[NEW], s.[_valid_from], s.[_valid_to] from [#anydelta_RANDOM] s where s.[_anydelta_mark] <> 68
drop table [#anydelta_RANDOM]
commit

-- mode = 'scd2': expire
begin
delete from [S].[T] where [_valid_to] < cast('1970-01-02T00:00:00' as datetime2)
commit

-- mode = 'scd2': read
select * from [S].[T] where 1 = 0
select name from sys.columns where o...
select [K], [N], [NEW], [_valid_from], [_valid_to], [_anydelta_mark], [_anydelta_row] from [S].[T] where [_valid_to] is null
