#include "sql/triggers.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"

namespace anydelta {
namespace {

struct Event {
  std::string_view suffix;
  std::string_view verb;
  bool has_old;
  bool has_new;
};
constexpr std::array kEvents{Event{.suffix = "_i", .verb = "insert", .has_old = false, .has_new = true},
                             Event{.suffix = "_u", .verb = "update", .has_old = true, .has_new = true},
                             Event{.suffix = "_d", .verb = "delete", .has_old = true, .has_new = false}};

}  // namespace

Triggers::Triggers(Dialect dialect, TableName source, TableName shadow, Schema logged)
    : dialect_(dialect), source_(std::move(source)), shadow_(std::move(shadow)), logged_(std::move(logged)) {
  if (dialect_.product > Product::oracle) {
    throw_usage(
        "anydelta writes triggers for SQLite, PostgreSQL, MySQL, HANA and Oracle. Here, name a table of your own in "
        "`delta.table`, with its `sequence`");
  }
  if (shadow_.table.size() > 60) throw_usage("`delta.table` is too long a name to derive the triggers' names from");
}

TableName Triggers::default_shadow(const TableName& source, const std::string& feed) {
  std::string name = lower(feed).substr(0, 10);
  std::ranges::replace_if(name, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); }, '_');
  const std::string hash = to_hex(hash128(pack_strings({source.table, feed}))).substr(0, 6);
  return {.schema = source.schema, .table = cat("anydelta_", name, '_', hash)};
}

TableName Triggers::named(std::string_view suffix) const {
  return {.schema = shadow_.schema, .table = cat(shadow_.table, suffix)};
}

/// The key's columns are as wide as the product allows, so that widening the source's does not make a trigger fail.
std::string Triggers::create_shadow() const {
  const std::string table = dialect_.quote(shadow_);
  Names columns;
  for (const Column& column : logged_) {
    const std::string name = dialect_.quote(column.name);
    const bool integer = column.type.kind == Kind::integer;
    switch (dialect_.product) {
      case Product::sqlite:
        columns.push_back(name);
        break;
      case Product::postgres:
        columns.push_back(cat("coalesce(", name, integer ? "::bigint" : "", ", null) ", name));
        break;
      case Product::mysql:
        columns.push_back(cat("if(1 = 0, ", integer ? cat("cast(", name, " as signed)") : dialect_.exactly(column),
                              ", null) ", name));
        break;
      default:
        columns.push_back(cat(name, ' ', dialect_.declare(dialect_.stored_type(column.type), false)));
    }
  }
  const std::string no_rows = cat(" from ", dialect_.quote(source_), " where 1 = 0");
  if (dialect_.product == Product::postgres)
    return cat("create table ", table, " as select 0::smallint ", own("sign"), ", ", join(columns), no_rows);
  const std::string id =
      pick(dialect_.product, {"integer primary key autoincrement", "", "bigint auto_increment primary key",
                              "bigint generated always as identity", "number(19) generated always as identity"});
  const std::string head = cat("create table ", table, " (", own("id"), ' ', id, ", ", own("sign"), " smallint");
  return dialect_.product == Product::mysql ? cat(head, ") select ", join(columns), no_rows)
                                            : cat(head, ", ", join(columns), ')');
}

std::string Triggers::log(std::string_view row, int sign) const {
  const Names names = column_names(logged_);
  const bool colon = dialect_.product == Product::hana || dialect_.product == Product::oracle;
  // A SQLite trigger may not name a schema.
  const std::string table =
      dialect_.product == Product::sqlite ? dialect_.quote(shadow_.table) : dialect_.quote(shadow_);
  return cat("insert into ", table, " (", own("sign"), ", ", dialect_.quote_all(names), ") values (", sign, ", ",
             dialect_.quote_all(names, cat(colon ? ":" : "", row, dialect_.product == Product::hana ? "row." : ".")),
             "); ");
}

Names Triggers::create_triggers() const {
  const std::string source = dialect_.quote(source_);
  if (dialect_.product == Product::postgres) {
    const std::string body = cat("begin if tg_op <> 'INSERT' then ", log("old", -1),
                                 "end if; if tg_op <> 'DELETE' then ", log("new", 1), "end if; return null; end");
    const std::string function = dialect_.quote(named("_t"));
    const std::string trigger = dialect_.quote(named("_t").table);
    // As its definer, the function needs no grant to the application; "always" covers logical replication too.
    return {cat("create function ", function, "() returns trigger language plpgsql security definer",
                shadow_.schema.empty() ? " set search_path from current" : "", " as ", dialect_.text(body)),
            cat("create trigger ", trigger, " after insert or update or delete on ", source,
                " for each row execute function ", function, "()"),
            cat("alter table ", source, " enable always trigger ", trigger)};
  }
  Names script;
  for (const Event& event : kEvents) {
    const std::string rows = cat(" referencing", event.has_old ? " old row oldrow" : "",
                                 event.has_old && event.has_new ? "," : "", event.has_new ? " new row newrow" : "");
    script.push_back(
        cat("create trigger ", dialect_.quote(TableName{.schema = source_.schema, .table = named(event.suffix).table}),
            " after ", event.verb, " on ", dialect_.product == Product::sqlite ? dialect_.quote(source_.table) : source,
            dialect_.product == Product::hana ? rows : "", " for each row begin ", event.has_old ? log("old", -1) : "",
            event.has_new ? log("new", 1) : "", dialect_.product == Product::oracle ? "end;" : "end"));
  }
  return script;
}

Names Triggers::install_script() const {
  Names script{create_shadow()};
  if (dialect_.product == Product::postgres)
    script.push_back(cat("alter table ", dialect_.quote(shadow_), " add ", own("id"),
                         " bigint generated always as identity primary key"));
  script.push_back(cat("create table ", dialect_.quote(mark()), " (", own("mark"), " varchar(40) primary key)"));
  script.push_back(cat("insert into ", dialect_.quote(mark()), " values ('new')"));
  for (std::string& sql : create_triggers()) script.push_back(std::move(sql));
  return script;
}

void Triggers::install(Database& database) const {
  if (dialect_.product > Product::mysql)
    throw_usage(
        "these triggers have never met a real system, so have a DBA read and run what `anydelta trigger print` gives");
  remove(database);
  database.execute_together(install_script());
}

void Triggers::remove(Database& database) const {
  if (database.has_table(shadow_) && !find_column(database.describe(dialect_.quote(shadow_)), "_anydelta_sign"))
    throw_usage("anydelta did not make the table ", shown(shadow_.text()),
                ". To read an application's own table, set `sequence`");
  if (dialect_.product == Product::postgres) {
    database.execute(cat("drop function if exists ", dialect_.quote(named("_t")), "() cascade"));
  } else {
    for (const auto& row : database.fetch(list_triggers()))
      database.execute("drop trigger " +
                       dialect_.quote(TableName{.schema = source_.schema, .table = row.at(0).value_or("")}));
  }
  for (const TableName& table : {shadow_, mark()}) {
    if (database.has_table(table)) database.execute("drop table " + dialect_.quote(table));
  }
}

/// The name and version of each of ours that is switched on.
std::string Triggers::list_triggers() const {
  Names names;
  for (const Event& event : kEvents) names.push_back(dialect_.text(named(event.suffix).table));
  const std::string ours = cat(" in (", join(names), ')');
  const std::string table = dialect_.text(source_.table);
  switch (dialect_.product) {
    case Product::sqlite:
      return cat(
          "select name, schema_version from sqlite_master, pragma_schema_version where type = 'trigger' and name", ours,
          " and lower(tbl_name) = lower(", table, ") order by 1");
    case Product::postgres: {
      // Each partition has a copy of the trigger, which can be switched off alone.
      const std::string source = cat("to_regclass(", dialect_.text(dialect_.quote(source_)), ')');
      return cat(
          "select tgname::text, string_agg(oid::text || '.' || xmin::text, ',' order by oid) from pg_trigger where "
          "tgname = ",
          dialect_.text(named("_t").table),
          " group by 1 having bool_and(tgenabled in ('O', 'A')) and bool_or(tgrelid = ", source, ')');
    }
    case Product::mysql:
      return cat("select trigger_name, created from information_schema.triggers where trigger_schema = ",
                 source_.schema.empty() ? "database()" : dialect_.text(source_.schema.back()),
                 " and event_object_table = ", table, " and trigger_name", ours, " order by 1");
    case Product::hana:
      return cat(
          "select trigger_name, trigger_oid from sys.triggers where is_enabled = 'TRUE' and subject_table_name = ",
          table, " and trigger_name", ours, " order by 1");
    default:
      return cat(
          "select t.trigger_name, o.last_ddl_time from all_triggers t join all_objects o on o.owner = t.owner and "
          "o.object_name = t.trigger_name where t.status = 'ENABLED' and t.table_name = ",
          table, " and t.trigger_name", ours, " order by 1");
  }
}

/// A query whose result changes when DDL may have changed values, which fires no trigger. Empty if the triggers' own
/// version covers that.
std::string Triggers::describe_storage() const {
  if (dialect_.product == Product::mysql) {
    return cat(
        "select concat_ws(' ', column_name, column_type, ordinal_position, create_time) from information_schema.columns"
        " join information_schema.tables using (table_schema, table_name) where table_schema = ",
        source_.schema.empty() ? "database()" : dialect_.text(source_.schema.back()),
        " and table_name = ", dialect_.text(source_.table), " order by 1");
  }
  if (dialect_.product != Product::postgres) return {};
  const std::string source = cat("to_regclass(", dialect_.text(dialect_.quote(source_)), ')');
  return cat("select relfilenode::text from pg_class where oid = ", source,
             " or oid in (select relid from pg_partition_tree(", source,
             ")) union all select concat_ws(' ', attnum, attname, atttypid, enumlabel) from pg_attribute join pg_type "
             "t on t.oid = atttypid"
             " left join pg_enum on enumtypid in (t.oid, typelem, typbasetype) where attrelid = ",
             source, " order by 1");
}

Triggers::Standing Triggers::inspect(Database& database) const {
  if (!database.has_table(shadow_) || !database.has_table(mark())) return {.flaw = "the triggers are not installed"};
  const auto triggers = database.fetch(list_triggers());
  if (triggers.size() < (dialect_.product == Product::postgres ? 1 : kEvents.size()))
    return {.flaw = "a trigger is missing or switched off"};
  const Schema held = database.describe(dialect_.quote(shadow_));
  for (const Column& column : logged_) {
    if (!find_column(held, column.name))
      return {.flaw = cat("the triggers do not list the column ", shown(column.name))};
  }
  if (dialect_.product == Product::postgres &&
      database.fetch_integers(cat("select count(*) from pg_inherits join pg_class on oid = inhrelid where not "
                                  "relispartition and inhparent = to_regclass(",
                                  dialect_.text(dialect_.quote(source_)), ')'))
              .front() > 0)
    return {.flaw = "other tables inherit from this one, and its triggers do not see their rows"};
  const std::string storage = describe_storage();
  Names versions = storage.empty() ? Names() : database.fetch_column(storage);
  for (const auto& row : triggers) versions.push_back(row.at(1).value_or(""));
  return {.version = to_hex(hash128(pack_strings(versions)))};
}

}  // namespace anydelta
