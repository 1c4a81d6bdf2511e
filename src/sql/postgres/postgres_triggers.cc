#include "sql/postgres/postgres_triggers.h"

namespace anydelta {

SqlTriggers postgres_triggers() {
  const std::string function_and_mark =
      "select count(*) from pg_proc p, pg_class c, pg_namespace n where p.oid = to_regproc({function}) "
      "and c.oid = to_regclass({mark}) and n.oid = c.relnamespace and ";
  return {
      // Each partition has a copy of the trigger, which can be switched off alone.
      .list =
          "select tgname::text, string_agg(t.oid::text || '.' || t.xmin::text, ',' order by t.oid), "
          "min(strpos(prosrc, 'exception when others')) from pg_trigger t join pg_proc p on p.oid = tgfoid "
          "where tgname = {triggers} group by 1 "
          "having bool_and(tgenabled in ('O', 'A')) and bool_or(tgrelid = to_regclass({quoted}))",
      .storage =
          "select relfilenode::text from pg_class where oid = to_regclass({quoted}) "
          "or oid in (select relid from pg_partition_tree(to_regclass({quoted}))) union all "
          "select concat_ws(' ', attnum, attname, atttypid, enumlabel) from pg_attribute a left join pg_enum "
          "on enumtypid in (with recursive used (id) as (select a.atttypid union select part from used join pg_type t "
          "on t.oid = id, unnest(array[typelem, typbasetype] || array(select f.atttypid from pg_attribute f "
          "where f.attrelid = typrelid)) part) select id from used) "
          "where attrelid = to_regclass({quoted}) order by 1",
      .count_heirs =
          "select count(*) from pg_inherits join pg_class on oid = inhrelid "
          "where not relispartition and inhparent = to_regclass({quoted})",
      // Both of our tables may have been out of reach for a while, and a policy changes which rows there are.
      .guarded_storage =
          "select concat_ws(' ', c.oid, c.xmin, nspname) from pg_class c join pg_namespace n on n.oid = "
          "relnamespace where c.oid in (to_regclass({shadow}), to_regclass({mark})) union all "
          "select xmin::text from pg_proc where oid = to_regproc({function}) union all "
          "select xmin::text from pg_policy where polrelid = to_regclass({quoted}) order by 1",
      .hazards = {{.count = function_and_mark + "proconfig is distinct from "
                                                "array['search_path=' || quote_ident(nspname) || ', pg_temp']",
                   .flaw = "the trigger looks for its tables in another schema"},
                  {.count = function_and_mark + "not (has_table_privilege(proowner, c.oid, 'insert') "
                                                "and has_schema_privilege(proowner, n.oid, 'usage'))",
                   .flaw = "the owner of the trigger's function may not write to its tables"}},
      .proven = true,
      // No publication takes in an unlogged table, which would stop every subscriber that lacks it. To shrink a table,
      // vacuum would lock the writers out.
      .create_shadow = {"create unlogged table {shadow} with (vacuum_truncate = off) as select 0::smallint {sign}, "
                        "{columns} from {source} where 1 = 0",
                        "alter table {shadow} add {id} bigint generated always as identity (cycle) primary key"},
      .create_mark = "create unlogged table {table} ({mark} varchar(40) primary key) with (vacuum_truncate = off)",
      // Without its length, its digits or its domain, a column goes on fitting when the source's is widened.
      .column = "coalesce({name}, null) {name}",
      .integer_column = "coalesce({name}::bigint, null) {name}",
      // What a serializable transaction reads can make serializable writers fail.
      .begin_consuming = {"set transaction isolation level read committed"},
      .drop_function = "drop function if exists {}() cascade"};
}

/// As its definer, the function needs no grant to the application, and with its own search path it meets none of a
/// writer's temporary tables. "always" covers logical replication too.
Names create_postgres_trigger(const Dialect& dialect, const TableName& function, const std::string& source,
                              const std::string& body, const std::string& mark) {
  const std::string name = dialect.quote(function);
  const std::string trigger = dialect.quote(function.table);
  const std::string guarded = cat("begin ", body, "return null; exception when others then begin insert into ", mark,
                                  " values (pg_catalog.concat('lost ', pg_catalog.txid_current())) "
                                  "on conflict do nothing; exception when others then null; end; return null; end");
  const std::string pin_path =
      cat("begin execute format('alter function %s() set search_path = %I, pg_temp', ", dialect.text(name), ", ",
          function.schema.empty() ? "current_schema()" : dialect.text(function.schema.back()), "); end");
  return {
      cat("create function ", name, "() returns trigger language plpgsql security definer as ", dialect.text(guarded)),
      "do " + dialect.text(pin_path),
      cat("create trigger ", trigger, " after insert or update or delete on ", source,
          " for each row execute function ", name, "()"),
      cat("alter table ", source, " enable always trigger ", trigger)};
}

}  // namespace anydelta
