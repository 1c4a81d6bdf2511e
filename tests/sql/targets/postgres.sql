
-- mode = 'mirror': create and load
select 1 from pg_namespace where nspname = 'S'
create schema "S"
create table "S"."anydelta_positions" ("table_name" varchar(255) not null primary key, "feed" text, "request" bigint, "uuid" text, "meaning" text, "layout" text)
begin
do 'begin set local time zone ''UTC''; set local extra_float_digits = 3; set local datestyle = ''ISO''; set local client_min_messages = error; set local intervalstyle = postgres; set local bytea_output = hex; set local array_nulls = on; set local xmloption = content; end'
delete from "S"."anydelta_positions" where "table_name" = 'T'
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', 'b346afe229fdcc22', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" bigint)
alter table "S"."T" replica identity full
-- into "S"."T": (a,1)
create unique index "anydelta_RANDOM" on "S"."T" ("K")
commit

-- mode = 'mirror': widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 from pg_attribute where attrelid = '"S"."T"'::regclass and atttypid in (1042, 1043) and atttypmod > 0
select attname::text, format_type(atttypid, null) from pg_attribute where attrelid = '"S"."T"'::regclass and atttypid in (18, 19)
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select '"S"."T"'::regclass::oid union select relid::oid from pg_partition_tree('"S"."T"'::regclass)),
uses as (select classid, objid from pg_depend join pg_attribute on attrelid = refobjid and attnum = refobjsubid
  where refclassid = 'pg_class'::regclass and refobjid in (table tree) and attname = 'N'),
above (id, depth) as (
  select ev_class, 1 from uses join pg_rewrite on oid = objid
    where classid = 'pg_rewrite'::regclass and rulename = '_RETURN'
  union select ev_class, depth + 1 from above join pg_depend on refobjid = id join pg_rewrite on oid = objid
    where classid = 'pg_rewrite'::regclass and rulename = '_RETURN' and ev_class <> id and depth < 100),
views as (select c.*, depth, format('%s.%I', relnamespace::regnamespace, relname) title,
    case relkind when 'm' then 'materialized view' else 'view' end kind
  from (select id, max(depth) depth from above group by id) d join pg_class c on c.oid = id),
steps (phase, depth, step, statement) as (
  select phase, depth, step, statement from views v, lateral (
    select 0 phase, 0 step, format('drop %s %s', kind, title) statement
    union all select 1, 0, concat_ws(' ', 'create', kind, title, 'with (' || array_to_string(reloptions, ', ') || ')',
      (select 'tablespace ' || quote_ident(spcname) from pg_tablespace where oid = reltablespace),
      'as', rtrim(pg_get_viewdef(v.oid), ';'), case relkind when 'm' then 'with no data' end)
    union all select 1, 1, format('revoke all on %s from %s', title, coalesce(nullif(grantee, 0)::regrole::text, 'public'))
      from pg_default_acl, aclexplode(defaclacl) where defaclobjtype = 'r' and grantee <> relowner
      and grantee <> to_regrole(quote_ident(current_user))
    union all select 1, 2, format('alter %s %s owner to %s', kind, title, relowner::regrole)
    union all select 1, 3, format('grant %s %s on %s to %s %s', privilege_type, columns, title,
        coalesce(nullif(grantee, 0)::regrole::text, 'public'), case when is_grantable then 'with grant option' end)
      from (select relacl, '' union all select attacl, format('(%I)', attname) from pg_attribute where attrelid = v.oid)
        g (acl, columns), aclexplode(acl)
    union all select 1, 4, pg_get_indexdef(indexrelid) from pg_index where indrelid = v.oid
    union all select 1, 4, pg_get_triggerdef(oid) from pg_trigger where tgrelid = v.oid
    union all select 1, 4, rtrim(pg_get_ruledef(oid), ';') from pg_rewrite where ev_class = v.oid and rulename <> '_RETURN'
    union all select 1, 4, format('alter view %s alter %I set default %s', title, attname, pg_get_expr(adbin, adrelid))
      from pg_attrdef join pg_attribute on attrelid = adrelid and attnum = adnum where adrelid = v.oid
    union all select 1, 5, format('comment on %s %s is %L', case objsubid when 0 then o.type else 'column' end,
        o.identity, description)
      from pg_description, pg_identify_object(classoid, objoid, objsubid) o where classoid = 'pg_class'::regclass
      and objoid = any(array(select indexrelid from pg_index where indrelid = v.oid) || v.oid)
    union all select 2, 0, 'refresh materialized view ' || title where relkind = 'm' and relispopulated) s
  union all select phase, 101, step, statement from pg_trigger t, lateral (values
      (0, 0, format('drop trigger %I on %s', tgname, tgrelid::regclass)), (1, 0, pg_get_triggerdef(t.oid)),
      (1, 1, format('alter table %s %s trigger %I', tgrelid::regclass, case tgenabled when 'D' then 'disable'
        when 'A' then 'enable always' when 'R' then 'enable replica' else 'enable' end, tgname))) s (phase, step, statement)
    where ('pg_trigger'::regclass::oid, t.oid) in (table uses) and tgparentid = 0
  union all select phase, 101, 0, statement from pg_policy p, lateral (values
      (0, format('drop policy %I on %s', polname, polrelid::regclass)),
      (1, format('create policy %I on %s as %s for %s to %s %s %s', polname, polrelid::regclass,
        case when polpermissive then 'permissive' else 'restrictive' end, case polcmd when 'r' then 'select'
          when 'a' then 'insert' when 'w' then 'update' when 'd' then 'delete' else 'all' end,
        (select string_agg(coalesce(nullif(r, 0)::regrole::text, 'public'), ', ') from unnest(polroles) r),
        'using (' || pg_get_expr(polqual, polrelid) || ')',
        'with check (' || pg_get_expr(polwithcheck, polrelid) || ')'))) s (phase, statement)
    where ('pg_policy'::regclass::oid, p.oid) in (table uses))
select phase, statement from steps order by phase, case phase when 0 then -depth else depth end, step
alter table "S"."T" alter column "N" set data type decimal(21,2)
with tree (id) as (select '"S"."T"'::regclass::oid union select relid::oid from pg_partition_tree('"S"."T"'::regclass))
select case when attgenerated <> '' then 'computed' when attidentity = 'a' then 'identity' else 'defaulted' end,
  '', attname::text, '', '', '', ''
  from pg_attribute where attrelid = '"S"."T"'::regclass and not attisdropped and (atthasdef or attidentity <> '')
union all select 'address', '', unnest(array['tableoid', 'ctid']), '', '', '', ''
  from pg_class where oid = '"S"."T"'::regclass and relkind in ('r', 'p')
union all select 'index', '', relname::text, '', '', '', '' from pg_index join pg_class on oid = indexrelid
  where indrelid = '"S"."T"'::regclass and relname ~ '^anydelta_([a-z]+_)?[0-9a-f]+$'
union all select 'unique', (select relname::text from pg_class where oid = indexrelid), attname::text, '', '', '', ''
  from pg_index join pg_attribute on attrelid = indrelid and attnum > 0
  where indrelid = any(array(table tree)) and (indisunique or indisexclusion) and (attnum = any(indkey) or attnum in
    (select refobjsubid from pg_depend where classid = 'pg_class'::regclass and objid = indexrelid))
union all select 'check', conname::text, attname::text, '', '', '', ''
  from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
  where conrelid = '"S"."T"'::regclass and contype = 'c'
union all select side, conname::text, (pg_identify_object_as_address('pg_class'::regclass, own, a)).object_names[3],
  far[1], far[2], far[3], concat(case when conrelid = confrelid then 'self ' end,
    case when confdeltype in ('c', 'n', 'd') then 'cascades ' end,
    case when not (has_schema_privilege(far[1], 'usage') and has_table_privilege(other, 'select')) then 'hidden' end)
  from pg_constraint, lateral (values ('parent', conrelid, conkey, confrelid, confkey),
    ('child', confrelid, confkey, conrelid, conkey)) v (side, own, own_key, other, other_key),
    unnest(own_key, other_key) k (a, b), pg_identify_object_as_address('pg_class'::regclass, other, b) o (kind, far)
  where contype = 'f' and conparentid = 0 and own = any(array(table tree))
union all select 'filtered', '', '', '', '', '', '' where row_security_active('"S"."T"'::regclass)
union all select 'prerequisite', '', format('alter table %s replica identity full', c.oid::regclass), '', '', '', ''
  from pg_class c where oid = any(array(table tree)) and relkind = 'r' and relreplident = 'd'
  and pg_has_role(relowner, 'usage') and not exists (select from pg_index where indrelid = c.oid and indisprimary)
  and (select count(*) from pg_publication p, pg_get_publication_tables(pubname) t
    where (pubupdate or pubdelete) and t.relid = any(array(table tree))) > 0
update "S"."T" set "NEW" = '' where "NEW" is null
create temporary table "anydelta_RANDOM" as select "K", "N", "NEW", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,73,1) (a,1,x,68,2) (null,3,x,85,3)
analyze "anydelta_RANDOM" ("_anydelta_mark", "K")
delete from "S"."T" t using "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 68
delete from "S"."T" t using "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 68
update "S"."T" as t set "N" = s."N", "NEW" = s."NEW" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and s."_anydelta_mark" = 85
update "S"."T" as t set "N" = s."N", "NEW" = s."NEW" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and s."_anydelta_mark" = 85
insert into "S"."T" ("K", "N", "NEW") select s."K", s."N", s."NEW" from "anydelta_RANDOM" s where s."_anydelta_mark" = 73
drop table "anydelta_RANDOM"
commit

-- mode = 'mirror': repeat
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
with tree (id) as (select '"S"."T"':...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (b,1,x,85,1) (a,1,x,68,2) (null,3,x,85,3)
analyze "anydelta_RANDOM" ("_anydelt...
delete from "S"."T" t using "anydelt...
delete from "S"."T" t using "anydelt...
update "S"."T" as t set "N" = s."N",...
update "S"."T" as t set "N" = s."N",...
insert into "S"."T" ("K", "N", "NEW"...
drop table "anydelta_RANDOM"
commit

-- mode = 'mirror': read
begin
do 'begin set local time zone ''UTC'...
select * from "S"."T"

-- mode = 'mirror': position
select "feed", "request", "uuid", "meaning", "layout" from "S"."anydelta_positions" where "table_name" = 'T'

-- mode = 'mirror': look for rows
select case when exists (select 1 from "S"."T") then 1 else 0 end

-- mode = 'mirror': move
update "S"."anydelta_positions" set "feed" = 'f', "request" = 3, "uuid" = 'uuid3', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'

-- mode = 'mirror': adopt
commit
begin
do 'begin set local time zone ''UTC'...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 2, 'uuid2', 'b346afe229fdcc22', 'HEX:60de4713dbfac77f')
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
select * from (select "K" from "S"."T") c where 1 = 0
select count(*) from (select "K" k from "S"."T" where 1 = 0 union all select 'a') u where k = 'A' or k = 'a '
with tree (id) as (select '"S"."T"':...
select * from "S"."T" where 1 = 0
commit

-- mode = 'mirror': load again
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set ...
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
select * from (select "K" from "S"."...
select count(*) from (select "K" k f...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where 1 = 1
-- into "S"."T": (a,1,x)
commit

-- mode = 'mirror': load under another layout
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 1, "uuid" = 'uuid1', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:dbfc08717d07adff' where "table_name" = 'T' and "uuid" = 'uuid2'
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where 1 = 1
select * from "S"."T" where 1 = 0
select * from "S"."T" where 1 = 0
alter table "S"."T" drop column "NEW"
select * from "S"."T" where 1 = 0
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N" set data type bigint using "N"::text::bigint
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
select * from (select "K" from "S"."...
select count(*) from (select "K" k f...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where 1 = 1
-- into "S"."T": (a,1)
select * from "S"."T" where 1 = 0
create unique index "anydelta_RANDOM...
commit

-- mode = 'mirror'; no key: create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', 'b346afe229fdcc22', '02024b0000000000024e01000000000000010100')
create table "S"."T" ("K" text, "N" ...
alter table "S"."T" replica identity...
-- into "S"."T": (a,1)
commit

-- mode = 'mirror'; no key: widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = 'b346afe229fdcc22', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N"...
with tree (id) as (select '"S"."T"':...
update "S"."T" set "NEW" = '' where ...
create temporary table "anydelta_RAN...
select * from "S"."T" where 1 = 0
create temporary table "anydelta_RANDOM" as select "K", "N" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (a,1,x,1,1)
analyze "anydelta_RANDOM" ("_anydelta_mark", "K", "N", "NEW")
insert into "anydelta_RANDOM" ("K", "N") select "K", "N" from (select t."K", t."N", s."_anydelta_mark", row_number() over (partition by s."_anydelta_row" order by s."_anydelta_mark") "_anydelta_copy" from "S"."T" t join "anydelta_RANDOM" s on row(t."K", trim_scale(t."N"::numeric), t."NEW")::text = row(s."K", trim_scale(s."N"::numeric), s."NEW")::text) c where "_anydelta_copy" > "_anydelta_mark"
delete from "S"."T" t using "anydelta_RANDOM" s where row(t."K", trim_scale(t."N"::numeric), t."NEW")::text = row(s."K", trim_scale(s."N"::numeric), s."NEW")::text
insert into "S"."T" ("K", "N") select "K", "N" from "anydelta_RANDOM"
delete from "anydelta_RANDOM" where 1 = 1
-- into "S"."T": (b,1,x)
drop table "anydelta_RANDOM"
drop table "anydelta_RANDOM"
commit

-- mode = 'mirror'; no key: read
begin
do 'begin set local time zone ''UTC'...
select * from "S"."T"

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '06a2368a42592fbb', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "M" bigint, "_change_type" text, "R" bigint)
alter table "S"."T" replica identity...
-- into "S"."T": (a,1,A,1)
create unique index "anydelta_RANDOM...
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select '"S"."T"'::regclass::oid union select relid::oid from pg_partition_tree('"S"."T"'::regclass)),
uses as (select classid, objid from pg_depend join pg_attribute on attrelid = refobjid and attnum = refobjsubid
  where refclassid = 'pg_class'::regclass and refobjid in (table tree) and attname = 'M'),
above (id, depth) as (
  select ev_class, 1 from uses join pg_rewrite on oid = objid
    where classid = 'pg_rewrite'::regclass and rulename = '_RETURN'
  union select ev_class, depth + 1 from above join pg_depend on refobjid = id join pg_rewrite on oid = objid
    where classid = 'pg_rewrite'::regclass and rulename = '_RETURN' and ev_class <> id and depth < 100),
views as (select c.*, depth, format('%s.%I', relnamespace::regnamespace, relname) title,
    case relkind when 'm' then 'materialized view' else 'view' end kind
  from (select id, max(depth) depth from above group by id) d join pg_class c on c.oid = id),
steps (phase, depth, step, statement) as (
  select phase, depth, step, statement from views v, lateral (
    select 0 phase, 0 step, format('drop %s %s', kind, title) statement
    union all select 1, 0, concat_ws(' ', 'create', kind, title, 'with (' || array_to_string(reloptions, ', ') || ')',
      (select 'tablespace ' || quote_ident(spcname) from pg_tablespace where oid = reltablespace),
      'as', rtrim(pg_get_viewdef(v.oid), ';'), case relkind when 'm' then 'with no data' end)
    union all select 1, 1, format('revoke all on %s from %s', title, coalesce(nullif(grantee, 0)::regrole::text, 'public'))
      from pg_default_acl, aclexplode(defaclacl) where defaclobjtype = 'r' and grantee <> relowner
      and grantee <> to_regrole(quote_ident(current_user))
    union all select 1, 2, format('alter %s %s owner to %s', kind, title, relowner::regrole)
    union all select 1, 3, format('grant %s %s on %s to %s %s', privilege_type, columns, title,
        coalesce(nullif(grantee, 0)::regrole::text, 'public'), case when is_grantable then 'with grant option' end)
      from (select relacl, '' union all select attacl, format('(%I)', attname) from pg_attribute where attrelid = v.oid)
        g (acl, columns), aclexplode(acl)
    union all select 1, 4, pg_get_indexdef(indexrelid) from pg_index where indrelid = v.oid
    union all select 1, 4, pg_get_triggerdef(oid) from pg_trigger where tgrelid = v.oid
    union all select 1, 4, rtrim(pg_get_ruledef(oid), ';') from pg_rewrite where ev_class = v.oid and rulename <> '_RETURN'
    union all select 1, 4, format('alter view %s alter %I set default %s', title, attname, pg_get_expr(adbin, adrelid))
      from pg_attrdef join pg_attribute on attrelid = adrelid and attnum = adnum where adrelid = v.oid
    union all select 1, 5, format('comment on %s %s is %L', case objsubid when 0 then o.type else 'column' end,
        o.identity, description)
      from pg_description, pg_identify_object(classoid, objoid, objsubid) o where classoid = 'pg_class'::regclass
      and objoid = any(array(select indexrelid from pg_index where indrelid = v.oid) || v.oid)
    union all select 2, 0, 'refresh materialized view ' || title where relkind = 'm' and relispopulated) s
  union all select phase, 101, step, statement from pg_trigger t, lateral (values
      (0, 0, format('drop trigger %I on %s', tgname, tgrelid::regclass)), (1, 0, pg_get_triggerdef(t.oid)),
      (1, 1, format('alter table %s %s trigger %I', tgrelid::regclass, case tgenabled when 'D' then 'disable'
        when 'A' then 'enable always' when 'R' then 'enable replica' else 'enable' end, tgname))) s (phase, step, statement)
    where ('pg_trigger'::regclass::oid, t.oid) in (table uses) and tgparentid = 0
  union all select phase, 101, 0, statement from pg_policy p, lateral (values
      (0, format('drop policy %I on %s', polname, polrelid::regclass)),
      (1, format('create policy %I on %s as %s for %s to %s %s %s', polname, polrelid::regclass,
        case when polpermissive then 'permissive' else 'restrictive' end, case polcmd when 'r' then 'select'
          when 'a' then 'insert' when 'w' then 'update' when 'd' then 'delete' else 'all' end,
        (select string_agg(coalesce(nullif(r, 0)::regrole::text, 'public'), ', ') from unnest(polroles) r),
        'using (' || pg_get_expr(polqual, polrelid) || ')',
        'with check (' || pg_get_expr(polwithcheck, polrelid) || ')'))) s (phase, statement)
    where ('pg_policy'::regclass::oid, p.oid) in (table uses))
select phase, statement from steps order by phase, case phase when 0 then -depth else depth end, step
alter table "S"."T" alter column "M" set data type decimal(21,2)
with tree (id) as (select '"S"."T"':...
update "S"."T" set "NEW" = '' where "NEW" is null and "_change_type" = 'A'
create temporary table "anydelta_RANDOM" as select "K", "M", "NEW", "_change_type", "R", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,A,2,73,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
analyze "anydelta_RANDOM" ("_anydelt...
update "S"."T" as t set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and 1 = 1
update "S"."T" as t set "M" = s."M", "NEW" = s."NEW", "_change_type" = s."_change_type", "R" = s."R" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and 1 = 1
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
insert into "S"."T" ("K", "M", "NEW", "_change_type", "R") select s."K", s."M", s."NEW", s."_change_type", s."R" from "anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
drop table "anydelta_RANDOM"
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: repeat
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '06a2368a42592fbb', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
with tree (id) as (select '"S"."T"':...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (b,1,x,A,2,85,1) (a,null,null,D,2,68,2) (null,3,x,A,2,85,3)
analyze "anydelta_RANDOM" ("_anydelt...
update "S"."T" as t set "M" = s."M",...
update "S"."T" as t set "M" = s."M",...
insert into "S"."T" ("K", "M", "NEW"...
insert into "S"."T" ("K", "M", "NEW"...
drop table "anydelta_RANDOM"
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: expire
begin
do 'begin set local time zone ''UTC'...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where "R" <= 2 and "_change_type" = 'D'
commit

-- mode = 'upsert'; rename = { N = 'M', _request = 'R' }: read
begin
do 'begin set local time zone ''UTC'...
select * from "S"."T" where "_change_type" = 'A'

-- mode = 'history'; shape = 'bw': create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '5c120f04640c5374', 'HEX:dbfc08717d07adff')
create table "S"."T" ("RECORDMODE" text, "K" text, "N" bigint, "_request" bigint, "_seq" bigint)
alter table "S"."T" replica identity...
-- into "S"."T": (N,a,1,1,1)
commit

-- mode = 'history'; shape = 'bw': widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N"...
with tree (id) as (select '"S"."T"':...
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (N,b,1,x,2,1) (R,a,-1,x,2,2) (X,null,-2,x,2,3) (,null,3,x,2,4)
commit

-- mode = 'history'; shape = 'bw': repeat
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '5c120f04640c5374', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid2'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where "_request" = 2
-- into "S"."T": (N,b,1,x,2,1) (R,a,...
commit

-- mode = 'history'; shape = 'bw': expire
begin
do 'begin set local time zone ''UTC'...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where "_request" <= 2
commit

-- mode = 'history'; shape = 'bw': read

-- mode = 'history'; shape = 'debezium': create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '8fbc0e4e6c0264b8', 'HEX:dbfc08717d07adff')
create table "S"."T" ("before" text, "after" text, "source" text, "op" text, "ts_ms" bigint, "_request" bigint)
alter table "S"."T" replica identity...
-- into "S"."T": (null,{"K":"a","N":1},{"connector":"anydelta","name":"f","request":1,"sequence":1,"table":"f","ts_ms":86400000,"snapshot":"false","key":{"K":"a"}},c,86400000,1)
commit

-- mode = 'history'; shape = 'debezium': widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '8fbc0e4e6c0264b8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
with tree (id) as (select '"S"."T"':...
-- into "S"."T": (null,{"K":"b","N":"1.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":1,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"b"}},c,172800000,2) ({"K":"a","N":"1.00","NEW":"x"},null,{"connector":"anydelta","name":"f","request":2,"sequence":2,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":"a"}},d,172800000,2) ({"K":null,"N":"2.00","NEW":"x"},{"K":null,"N":"3.00","NEW":"x"},{"connector":"anydelta","name":"f","request":2,"sequence":3,"table":"f","ts_ms":172800000,"snapshot":"false","key":{"K":null}},u,172800000,2)
commit

-- mode = 'history'; shape = 'debezium': read

-- mode = 'history'; no key: create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '68d4db21c7ffbd7a', '02024b0000000000024e01000000000000010100')
create table "S"."T" ("_op" text, "K" text, "N" bigint, "_request" bigint, "_seq" bigint)
alter table "S"."T" replica identity...
-- into "S"."T": (I,a,1,1,1)
commit

-- mode = 'history'; no key: widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68d4db21c7ffbd7a', "layout" = 'HEX:ad95c0c15bc52e01' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N"...
with tree (id) as (select '"S"."T"':...
update "S"."T" set "NEW" = '' where ...
-- into "S"."T": (I,b,1,x,2,1) (D,a,1,x,2,2)
commit

-- mode = 'history'; no key: read

-- mode = 'additive'; group_by = ['K']: create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '68afb7bdcb7cb371', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" bigint, "_rows" bigint)
alter table "S"."T" replica identity...
create unique index "anydelta_RANDOM...
create temporary table "anydelta_RANDOM" as select "K", "N", "_rows", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (a,1,1,0,1)
analyze "anydelta_RANDOM" ("_anydelt...
update "S"."T" as t set "N" = t."N" + s."N", "_rows" = t."_rows" + s."_rows" from "anydelta_RANDOM" s where 1 = 1 and t."K" = s."K" and 1 = 1
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "anydelta_RANDOM" s where 1 = 1 and s."K" is not null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" = s."K")
delete from "S"."T" where "_rows" = 0
drop table "anydelta_RANDOM"
commit

-- mode = 'additive'; group_by = ['K']: widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '68afb7bdcb7cb371', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N" set data type decimal(38,2)
with tree (id) as (select '"S"."T"':...
create temporary table "anydelta_RAN...
-- into "anydelta_RANDOM": (null,1,0,0,1) (a,-1,-1,0,2) (b,1,1,0,3)
analyze "anydelta_RANDOM" ("_anydelt...
update "S"."T" as t set "N" = t."N" ...
update "S"."T" as t set "N" = t."N" + s."N", "_rows" = t."_rows" + s."_rows" from "anydelta_RANDOM" s where 1 = 1 and t."K" is null and s."K" is null and 1 = 1
insert into "S"."T" ("K", "N", "_row...
insert into "S"."T" ("K", "N", "_rows") select s."K", s."N", s."_rows" from "anydelta_RANDOM" s where 1 = 1 and s."K" is null and not exists (select 1 from "S"."T" t where 1 = 1 and t."K" is null and s."K" is null)
delete from "S"."T" where "_rows" = 0
drop table "anydelta_RANDOM"
commit

-- mode = 'additive'; group_by = ['K']: read
begin
do 'begin set local time zone ''UTC'...
select * from "S"."T"

-- mode = 'scd2': create and load
select 1 from pg_namespace where nsp...
create schema "S"
create table "S"."anydelta_positions...
begin
do 'begin set local time zone ''UTC'...
delete from "S"."anydelta_positions"...
insert into "S"."anydelta_positions" ("table_name", "feed", "request", "uuid", "meaning", "layout") values ('T', 'f', 1, 'uuid1', '2bdc03a6fa984cd8', 'HEX:dbfc08717d07adff')
create table "S"."T" ("K" text, "N" bigint, "_valid_from" timestamptz, "_valid_to" timestamptz)
alter table "S"."T" replica identity...
-- into "S"."T": (a,1,1970-01-02T00:00:00,null)
create index "anydelta_RANDOM" on "S"."T" ("K", "_valid_to")
commit

-- mode = 'scd2': widen, add a column and apply
begin
do 'begin set local time zone ''UTC'...
update "S"."anydelta_positions" set "feed" = 'f', "request" = 2, "uuid" = 'uuid2', "meaning" = '2bdc03a6fa984cd8', "layout" = 'HEX:60de4713dbfac77f' where "table_name" = 'T' and "uuid" = 'uuid1'
select * from "S"."T" where 1 = 0
select attname::text, atttypmod - 4 ...
select attname::text, format_type(at...
alter table "S"."T" add "NEW" text
with recursive tree (id) as (select ...
alter table "S"."T" alter column "N"...
with tree (id) as (select '"S"."T"':...
update "S"."T" set "NEW" = '' where ...
create temporary table "anydelta_RANDOM" as select "K", "N", "NEW", "_valid_from", "_valid_to", 2147483647 "_anydelta_mark", 999999999999 "_anydelta_row" from "S"."T" where 1 = 0
-- into "anydelta_RANDOM": (b,1,x,1970-01-03T00:00:00,null,73,1) (a,null,null,1970-01-03T00:00:00,null,68,2) (null,3,x,1970-01-03T00:00:00,null,85,3)
analyze "anydelta_RANDOM" ("_anydelt...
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
do 'begin set local time zone ''UTC'...
with tree (id) as (select '"S"."T"':...
delete from "S"."T" where "_valid_to" < timestamptz '1970-01-02 00:00:00+00'
commit

-- mode = 'scd2': read
begin
do 'begin set local time zone ''UTC'...
select * from "S"."T" where "_valid_to" is null
