#include "sql/postgres/postgres_publication.h"

#include <algorithm>
#include <map>
#include <set>

#include "sql/postgres/postgres_values.h"

namespace anydelta::postgres {
namespace {

constexpr std::string_view kOurComment = "Made by anydelta";

// A row's `xmin` stamps its last change, so it also shows DDL that has been undone since.

/// The table, and then all below it. `to_jsonb` reads the columns that only newer servers have. Someone else's
/// publication may also hold a table by its schema or by a table above it.
constexpr std::string_view kRelations = R"(
with recursive tree (id, depth, link) as (
  select to_regclass({quoted})::oid, 0, ''
  union all select inhrelid, depth + 1, i.xmin::text from pg_inherits i join tree on inhparent = id)
select c.oid::bigint, nspname::text, relname::text, relkind::text, relpersistence::text,
  (select string_agg(attname || case when attgenerated <> '' and current_setting('server_version_num')::int >= 180000
     then chr(2) else '' end, chr(1) order by attnum)
   from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and (relreplident = 'f' or exists (
     select from pg_index where indrelid = c.oid and indisvalid and indimmediate
     and attnum = any((indkey::int2[])[0:indnkeyatts - 1])
     and case relreplident when 'd' then indisprimary when 'i' then indisreplident end))),
  coalesce(r.oid || ' ' || r.xmin, case when {is_foreign} then (select concat_ws(' ',
      array(select objid from pg_depend where refclassid = 'pg_publication'::regclass and refobjid = {id}
        and classid <> 'pg_publication_rel'::regclass order by 1),
      array(select concat_ws(' ', d.xmin, array(select xmin from pg_inherits where inhrelid = a.id order by inhseqno),
          (select oid from pg_publication_rel where prrelid = a.id and prpubid = {id}))
        from (select c.oid union select relid from pg_partition_ancestors(c.oid)) a (id)
        left join pg_depend d on classid = 'pg_class'::regclass and objid = a.id
          and refclassid = 'pg_namespace'::regclass order by a.id))
    from pg_publication_tables where pubname = {publication} and schemaname = nspname and tablename = relname) end),
  coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is not null,
  pg_has_role(relowner, 'usage'), relowner::regrole::text, concat_ws(' ', relfilenode, link)
from tree join pg_class c on c.oid = id join pg_namespace n on n.oid = relnamespace
left join pg_publication_rel r on prrelid = c.oid and prpubid = {id}
order by depth, c.oid)";

/// Each column, with all that decides how the values of its type are spelled.
constexpr std::string_view kColumnStamps = R"(
select attname::text, concat_ws(' ', attnum, xmin, case when atttypid >= 16384 then (
  with recursive used (id) as (
    select atttypid union select part from used, lateral (
      select unnest(array[typelem, typbasetype]) from pg_type where oid = id
      union all select f.atttypid from pg_type t join pg_attribute f on f.attrelid = typrelid where t.oid = id
      union all select rngsubtype from pg_range where rngtypid = id) p (part))
  select string_agg(concat_ws(' ', id, array(select xmin from pg_enum where enumtypid = id order by oid),
    array(select f.xmin from pg_type t join pg_attribute f on f.attrelid = typrelid
          where t.oid = id order by f.attnum)), ' ' order by id) from used) end)
from pg_attribute where attrelid = {} and attnum > 0 and not attisdropped order by attnum)";

constexpr std::string_view kHindered = R"(
select nspname::text, relname::text
from pg_publication_rel join pg_class c on c.oid = prrelid join pg_namespace n on n.oid = relnamespace
where prpubid = {} and relreplident <> 'f' and not exists (
  select from pg_index where indrelid = c.oid and indisvalid and indimmediate
  and case relreplident when 'd' then indisprimary when 'i' then indisreplident end))";

constexpr std::string_view kStrictKeys = R"(
select string_agg(attname, chr(1)), min(i.xmin::text) from pg_index i join pg_attribute on attrelid = indrelid
and attnum = any((indkey::int2[])[0:indnkeyatts - 1]) where indrelid = {} and indisunique and indimmediate
and indisvalid and indpred is null and indexprs is null group by indexrelid having bool_and(attnotnull)
order by indexrelid)";

/// Each column's own type, the type beneath its domains, and whether a function casts that one to text.
constexpr std::string_view kColumnTypes = R"(
with recursive c (name, own, base, generated) as (
  select attname::text, atttypid, atttypid, attgenerated <> '' from pg_attribute
  where attrelid = to_regclass({quoted}) and attnum > 0 and not attisdropped
  union all select name, own, typbasetype, generated from c join pg_type on oid = base and typtype = 'd')
select name, own::bigint, base::bigint, generated,
  exists (select from pg_cast where castsource = base and casttarget = 25 and castmethod = 'f')
from c join pg_type on oid = base and typtype <> 'd')";

Respelling respelling_of(uint32_t type, bool has_own_cast) {
  constexpr uint32_t one_char = 18;
  constexpr uint32_t xml = 142;
  constexpr uint32_t cidr = 650;
  constexpr uint32_t money = 790;
  constexpr uint32_t money_array = 791;
  constexpr uint32_t inet = 869;
  // XML is written out with another declaration than it is stored with.
  static const std::map<uint32_t, Respelling> known{
      {kBool, Respelling::boolean},       {kBytea, Respelling::bytea},          {kNumeric, Respelling::numeric},
      {kFloat4, Respelling::float4},      {kFloat8, Respelling::float8},        {kDate, Respelling::calendar},
      {kTimestamp, Respelling::calendar}, {kTimestamptz, Respelling::calendar}, {kName, Respelling::none},
      {kBpchar, Respelling::none},        {one_char, Respelling::none},         {cidr, Respelling::none},
      {inet, Respelling::inet},           {money, Respelling::money},           {money_array, Respelling::unknown},
      {xml, Respelling::unknown}};
  if (const auto found = known.find(type); found != known.end()) return found->second;
  return has_own_cast ? Respelling::unknown : Respelling::none;
}

uint32_t oid_in(const std::optional<std::string>& cell) {
  return static_cast<uint32_t>(parse_integer(cell.value_or("")).value());
}

}  // namespace

struct Publication::Relation {
  uint32_t id;
  TableName name;
  std::string quoted;
  char kind;
  bool is_permanent;
  /// Empty if it has none with which it can be published.
  Names identity;
  /// Empty if the publication does not have it.
  std::string membership;
  bool is_filtered;
  bool is_owned;
  std::string owner;
  std::string storage;

  bool holds_rows() const { return kind != 'p'; }
  bool can_be_published() const { return kind == 'r' && is_permanent && !identity.empty(); }
  bool needs_altering() const { return holds_rows() && can_be_published() == membership.empty(); }
};

Publication::Publication(Database& database, std::string name)
    : database_(database), name_(std::move(name)), quoted_(database.dialect().quote(name_)) {
  const auto found = database.fetch(
      cat("select oid::bigint, xmin::text, obj_description(oid, 'pg_publication'), pubinsert and pubupdate and "
          "pubdelete and pubtruncate and to_jsonb(p) ->> 'pubviaroot' is distinct from 'true' from pg_publication p "
          "where pubname = ",
          database.dialect().text(name_)));
  if (found.empty()) return;
  facts_ = {.id = found[0][0].value_or(""),
            .stamp = found[0][1].value_or(""),
            .is_ours = found[0][2] == kOurComment,
            .gives_all_changes = found[0][3] == "true"};
}

std::vector<Publication::Relation> Publication::relations_of(const TableName& table) const {
  const Dialect& dialect = database_.dialect();
  std::vector<Relation> relations;
  for (const auto& row : database_.fetch(dialect.about(table, kRelations,
                                                       {{"publication", dialect.text(name_)},
                                                        {"id", facts_ ? facts_->id : "0"},
                                                        {"is_foreign", exists() && !is_ours() ? "true" : "false"}}))) {
    const TableName name{.schema = {row[1].value_or("")}, .table = row[2].value_or("")};
    if (std::ranges::count(relations, oid_in(row[0]), &Relation::id) > 0) continue;
    // From version 18, a generated column in the identity makes updates fail as well.
    const std::string identity = row[5].value_or("\2");
    relations.push_back({.id = oid_in(row[0]),
                         .name = name,
                         .quoted = dialect.quote(name),
                         .kind = row[3].value_or("?").front(),
                         .is_permanent = row[4] == "p",
                         .identity = identity.find('\2') == std::string::npos ? split(identity, '\1') : Names(),
                         .membership = row[6].value_or(""),
                         .is_filtered = row[7] == "true",
                         .is_owned = row[8] == "true",
                         .owner = row[9].value_or(""),
                         .storage = row[10].value_or("")});
  }
  return relations;
}

std::string Publication::flaw_of(const Relation& relation) const {
  const std::string table = printable(relation.quoted);
  if (relation.kind != 'r') return cat(table, " is a view or a foreign table, of which the log holds nothing");
  if (!relation.is_permanent) return cat(table, " is unlogged. Run `alter table ", table, " set logged`");
  if (relation.identity.empty()) {
    return cat(table, " has no replica identity, so it cannot be published without making its updates fail. Give it a ",
               "primary key, or run `alter table ", table, " replica identity full`");
  }
  if (facts_ && !facts_->gives_all_changes) {
    return cat("the publication leaves out changes. Run `alter publication ", quoted_,
               " set (publish = 'insert, update, delete, truncate', publish_via_partition_root = false)`");
  }
  const std::string add = cat("`alter publication ", quoted_, " add table only ", table, '`');
  if (relation.is_filtered) return cat("the publication filters ", table, ". Drop the table from it, and run ", add);
  return exists() && !is_ours() && relation.membership.empty() ? cat("the publication lacks ", table, ". Run ", add)
                                                               : "";
}

LoggedTable Publication::inspect(const TableName& table) const {
  const std::vector<Relation> relations = relations_of(table);
  if (relations.empty()) throw_fault("there is no table ", shown(table.text()));
  const Relation& root = relations.front();
  LoggedTable logged{.name = root.name};
  Names stamps{facts_ ? cat(facts_->id, ' ', facts_->stamp) : ""};
  for (const auto& row : database_.fetch(filled(kColumnStamps, cat(root.id)))) {
    logged.columns.push_back(row[0].value_or(""));
    stamps.push_back(cat(logged.columns.back(), ' ', row[1].value_or("")));
  }
  logged.old_columns = logged.columns;
  Names statements;
  for (const Relation& relation : relations) {
    stamps.push_back(cat(relation.id, ' ', relation.storage, ' ', relation.membership));
    if (!relation.holds_rows()) continue;
    logged.relations.push_back(relation.id);
    if (logged.flaw.empty()) logged.flaw = flaw_of(relation);
    logged.needs_install = logged.needs_install || (relation.needs_altering() && (is_ours() || !exists()));
    std::erase_if(logged.old_columns, [&](const auto& name) { return !lists_column(relation.identity, name); });
    if (relation.identity.size() < logged.columns.size() && statements.size() < 3)
      statements.push_back(cat("alter table ", printable(relation.quoted), " replica identity full"));
  }
  logged.to_log_old_rows = join(statements, "; ");
  // No index spans the tables that inherit.
  if (root.kind == 'p' || relations.size() == 1) {
    for (const auto& key : database_.fetch(filled(kStrictKeys, cat(root.id)))) {
      logged.unique_keys.push_back(split(key[0].value_or(""), '\1'));
      stamps.push_back(key[1].value_or(""));
    }
  }
  logged.version = to_hex(hash128(pack_strings(stamps)));
  return logged;
}

Names Publication::missing_rights(const std::vector<TableName>& tables) const {
  if (exists() && !is_ours()) return {};
  const auto rights = database_.fetch(
      "select quote_ident(current_user), quote_ident(current_database()), "
      "has_database_privilege(current_database(), 'create')");
  const std::string user = printable(rights.at(0)[0].value_or(""));
  Names missing;
  Names listed;
  std::set<std::string> owners;
  for (const TableName& table : tables) {
    for (const Relation& relation : relations_of(table)) {
      if (!relation.needs_altering() || !relation.can_be_published()) continue;
      listed.push_back("only " + printable(relation.quoted));
      if (relation.is_owned || !owners.insert(relation.owner).second) continue;
      missing.push_back(cat("only an owner may publish ", printable(relation.quoted), ". Run `grant ",
                            printable(relation.owner), " to ", user, '`'));
    }
  }
  if (!exists() && rights[0][2] != "true") {
    missing.push_back(cat("this user may not create a publication. Run `grant create on database ",
                          printable(rights[0][1].value_or("")), " to ", user, '`'));
  }
  if (!missing.empty() && !exists() && !listed.empty()) {
    missing.back() +=
        cat(". Or, with no further right, name in `publication` one that the owner has made with `create ",
            "publication NAME for table ", join(listed), '`');
  }
  return missing;
}

void Publication::create() {
  database_.execute_together({"create publication " + quoted_,
                              cat("comment on publication ", quoted_, " is ", database_.dialect().text(kOurComment))});
  facts_ = Publication(database_, name_).facts_;
}

void Publication::alter(std::string_view verb, const Relation& relation) const {
  // Whoever holds the table may be waiting for another feed, which waits for this one.
  database_.execute_together({"set local lock_timeout = '20s'",
                              cat("alter publication ", quoted_, ' ', verb, " table only ", relation.quoted)});
}

void Publication::add(const TableName& table) const {
  for (const Relation& relation : relations_of(table)) {
    if (relation.needs_altering()) alter(relation.can_be_published() ? "add" : "drop", relation);
  }
}

void Publication::remove(const TableName& table, const std::vector<TableName>& kept) const {
  std::set<uint32_t> needed;
  for (const TableName& other : kept) {
    for (const Relation& relation : relations_of(other)) needed.insert(relation.id);
  }
  for (const Relation& relation : relations_of(table)) {
    if (!relation.membership.empty() && !needed.contains(relation.id)) alter("drop", relation);
  }
}

std::vector<TableName> Publication::hindered() const {
  std::vector<TableName> tables;
  if (!facts_ || !facts_->is_ours) return tables;
  for (const auto& row : database_.fetch(filled(kHindered, facts_->id)))
    tables.push_back({.schema = {row[0].value_or("")}, .table = row[1].value_or("")});
  return tables;
}

void Publication::withdraw(const TableName& table) const {
  const std::vector<Relation> relations = relations_of(table);
  if (!relations.empty() && !relations[0].membership.empty() && !relations[0].can_be_published())
    alter("drop", relations[0]);
}

void Publication::drop() const { database_.execute("drop publication " + quoted_); }

std::vector<WatchedTable> watch(Database& database, const std::vector<LoggedTable>& tables) {
  std::vector<WatchedTable> watched;
  for (const LoggedTable& table : tables) {
    const auto rows = database.fetch(database.dialect().about(table.name, kColumnTypes));
    watched.push_back({.relations = table.relations});
    for (const std::string& name : table.columns) {
      LoggedColumn& column = watched.back().columns.emplace_back(LoggedColumn{.name = name});
      const auto row = std::ranges::find_if(rows, [&](const auto& each) { return each[0] == name; });
      if (row == rows.end()) continue;
      column.type = oid_in((*row)[1]);
      column.respelling = respelling_of(oid_in((*row)[2]), (*row)[4] == "true");
      column.is_generated = (*row)[3] == "true";
    }
  }
  return watched;
}

}  // namespace anydelta::postgres
