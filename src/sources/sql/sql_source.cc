#include "sources/sql/sql_source.h"

#include <algorithm>

#include "base/error.h"
#include "rows/calendar.h"
#include "sql/registry.h"
#include "sql/steward.h"

namespace anydelta {
namespace {

constexpr int kPackages = 16;

}  // namespace

SqlSource::SqlSource(SourceSettings settings)
    : settings_(with_share_if_consistent(std::move(settings))),
      database_(open_snapshot(settings_)),
      dialect_(database_->shared_dialect()) {
  // The first statement fixes the snapshot, so the clock is never ahead of what the read can see.
  if (const std::string& sql = dialect_->sessions.clock_query; !sql.empty()) {
    const auto now = parse_moment(database_->fetch(sql).at(0).at(0).value_or(""));
    if (now) clock_ = now->micros();
  }
  if (settings_.table.empty()) {
    relation_ = query_.emplace(settings_.query, *dialect_).relation();
    origin_ = "the query";
  } else {
    table_ = find_table(TableName::parse(settings_.table));
    relation_ = dialect_->quote(*table_);
    origin_ = "table " + printable(table_->text());
  }
  describe_columns();
  check_column_names(columns_, origin_);
  database_->add_native_types(columns_, relation_ + " t", table_);
  if (settings_.consistent && table_) require_rows_of_the_moment(*database_, *table_);
}

std::vector<UniqueKey> SqlSource::unique_keys() {
  return table_ ? database_->unique_keys(*table_) : std::vector<UniqueKey>();
}

void SqlSource::keep_spelling(const Names& columns) {
  for (Column& column : columns_) {
    if (!lists_column(columns, column.name) || !database_->was_spelled_otherwise(column)) continue;
    // With no native type in its layout, the feed asks for the same in each later run.
    column = {.name = column.name, .spelled_out = true};
    settings_.server_spelling = true;
  }
  if (!settings_.server_spelling) return;
  // A target would not read the server's spelling of newer columns as their type.
  for (Column& column : columns_) {
    if (column.type.kind == Kind::text && database_->was_spelled_otherwise(column))
      column.native = {.product = column.native.product};
  }
  database_->execute_each(transaction_setup());
}

void SqlSource::expect_columns(const Names& known) {
  if (!table_ || dialect_->catalogue.try_whole_table.empty()) return;
  const auto missing =
      std::ranges::find_if(known, [&](const std::string& name) { return !find_column(columns_, name); });
  if ((!known.empty() && missing == known.end()) || !may_hide_columns()) return;
  if (missing != known.end()) {
    throw_fault(origin_, ": the column ", shown(*missing),
                " was dropped, or is invisible and denied to this user. Grant SELECT on the whole table, or name the "
                "column in `exclude`");
  }
  notes_.emplace_back(
      "warning: this user may read only some columns, so an invisible one would be left out. Grant SELECT on the whole "
      "table to be sure");
}

bool SqlSource::may_hide_columns() try {
  const auto found = database_->fetch(dialect_->about(table_.value(), dialect_->catalogue.find_table));
  if (found.empty() || found.front().at(1) == "VIEW") return false;
  database_->fetch(filled(dialect_->catalogue.try_whole_table, relation_));
  return false;
} catch (const TransientError&) {
  throw;
} catch (const Error&) {
  return true;
}

void SqlSource::describe_columns() try {
  const SqlVisibility& visibility = dialect_->visibility;
  if (table_ && !visibility.denied_columns.empty())
    denied_ = database_->fetch_column(dialect_->about(*table_, visibility.denied_columns));
  if (denied_.empty()) {
    columns_ = table_ ? database_->describe_whole(*table_) : database_->describe_query(relation_, prologue());
    return;
  }
  columns_ = database_->describe(filled(visibility.bare_columns, relation_) + " t");
  // This fails for a policy, or if the user may read no column at all.
  database_->fetch(cat("select 1 from ", relation_, " where 1 = 0"));
} catch (const Error& error) {
  const std::string& words = dialect_->visibility.filtered_read;
  if (words.empty() || std::string_view(error.what()).find(words) == std::string_view::npos) throw;
  throw_fault(origin_, ": row-level security may hide rows from this user, and they would look deleted. Read as a ",
              "user to whom no policy applies, such as one with BYPASSRLS. To read only the rows that the policies ",
              "show, add the option row_security=on to the connection's URL. ", error.what());
}

void SqlSource::begin_snapshot(const std::function<void(Database&)>& fix) {
  database_->begin(false);
  database_->execute_each(dialect_->sessions.begin_snapshot);
  if (fix) fix(*database_);
  database_->execute_each(transaction_setup());
}

Names SqlSource::transaction_setup() const { return reading_setup(settings_, *dialect_); }

std::unique_ptr<Reader> SqlSource::read(const Selection& selection) {
  Header header = origin();
  header.key = selection.key;
  const auto query = [&](const std::string& extra) { return database_->query(statement(selection, extra), header); };
  if (settings_.split_by.empty() || !selection.range.is_trivial() || !selection.sql_condition.empty()) return query({});
  Names queries;
  for (const std::string& range : key_ranges()) queries.push_back(statement(selection, range));
  const auto none = query("1 = 0");
  for_each_row(*none, [](Cells) {});
  // DDL that waits for this session's locks would hold up the ranges, for which this session waits.
  end_snapshot();
  begin_snapshot({});
  return read_packages(settings_, std::move(queries), *none->header());
}

void SqlSource::confirm_reads() {
  if (database_ && has_read_replaced_storage(*database_))
    throw NeedsFullRead("a table was truncated or rewritten while the read waited for it");
}

std::unique_ptr<Database> SqlSource::switch_to_writing(const std::string& owner) {
  database_.reset();
  return connect(settings_.connection.value(),
                 {.timeout = settings_.timeout, .writes_file = true, .owner = owner, .sets_up_transactions = true});
}

/// People type names in the case they think in, so a name that is not there as spelled may match in another.
TableName SqlSource::find_table(const TableName& wanted) {
  if (const std::string& sql = dialect_->catalogue.find_table; !sql.empty()) {
    // The names of a feed's triggers come from the table's own spelling, also on a server that ignores letter case.
    const Names stored = database_->fetch_column(dialect_->about(wanted, sql));
    if (!stored.empty()) return {.schema = wanted.schema, .table = stored.front()};
  } else if (database_->has_table(wanted)) {
    return wanted;
  }
  Names known;
  std::vector<TableName> alike;
  for (TableName& table : wanted.schema.empty() ? database_->tables() : database_->tables_of_all_schemas()) {
    known.push_back(table.text());
    if (wanted.schema.empty()) table.schema.clear();
    if (fold_name(table.text()) == fold_name(wanted.text())) alike.push_back(table);
  }
  if (alike.size() == 1 && database_->has_table(alike.front())) return alike.front();
  if (!dialect_->catalogue.lists_every_table) return wanted;
  throw_fault("there is no table or view ", shown(wanted.text()), ", or this user may not see it",
              known.empty() ? "" : ". The nearest is " + shown(nearest(wanted.text(), known)));
}

Header SqlSource::origin() const {
  return {.format = settings_.options.text_format(),
          .origin = origin_,
          .ordered = query_ && query_->is_ordered(),
          .wanted_as_text = settings_.wanted_as_text};
}

Schema SqlSource::columns_of(const Selection& selection) const {
  Schema wanted = columns_;
  std::erase_if(wanted, [&](const Column& column) {
    return (!selection.only_columns.empty() && !lists_column(selection.only_columns, column.name)) ||
           lists_column(selection.unwanted_columns, column.name);
  });
  if (wanted.empty()) wanted = columns_;
  Names missed;
  for (const Column& column : wanted) {
    if (lists_column(denied_, column.name)) missed.push_back(shown(column.name));
  }
  if (!missed.empty()) {
    throw_fault(origin_, ": this user has no permission to read the column", missed.size() > 1 ? "s " : " ",
                join(missed), ". Grant select on that, or leave it out with `exclude` or `columns`");
  }
  return wanted;
}

std::string SqlSource::rows_of(const Selection& selection, const std::string& extra) const {
  if (!prologue().empty()) {
    throw_usage("this method needs the `query` as a subquery, and ", dialect_->name,
                " allows no `with` there. Make the query a view, and name that in `table`");
  }
  return rows_in(relation_, selection, extra);
}

std::string SqlSource::rows_in(const std::string& relation, const Selection& selection,
                               const std::string& extra) const {
  Names conditions{covering_sql(selection.where, columns_, selection.retyped, false, *dialect_),
                   covering_sql(selection.range, columns_, {}, true, *dialect_), selection.sql_condition, extra};
  std::erase(conditions, "");
  return cat("from ", table_ && selection.sql_condition.empty() ? relation : dialect_->aliased(relation),
             conditions.empty() ? "" : " where ", join(conditions, " and "));
}

std::string SqlSource::statement(const Selection& selection, const std::string& extra) const {
  Names wanted;
  for (const Column& column : columns_of(selection)) wanted.push_back(dialect_->select_exactly(column));
  wanted.insert(wanted.end(), selection.sql_columns.begin(), selection.sql_columns.end());
  const auto [relation, order] = query_ ? query_->ordered(columns_) : UserQuery::Ordered{.relation = relation_};
  return cat(prologue(), "select ", join(wanted), ' ', rows_in(relation, selection, extra), order);
}

/// Conditions that share out all rows. The database judges each by its own ordering, so none falls between two.
Names SqlSource::key_ranges() {
  const Column& column = columns_[require_column(columns_, settings_.split_by, "`split_by`")];
  const std::string name = dialect_->quote(column.name);
  const auto starts = database_->fetch(
      cat(prologue(), "select c from (select c, row_number() over (partition by g order by c) r, g from (select ", name,
          " c, ntile(", kPackages, ") over (order by ", name, ") g ", rows_in(relation_, {}, name + " is not null"),
          ") a) b where r = 1 and g > 1 order by g"));
  Names ranges;
  std::string last;
  for (const auto& start : starts) {
    if (!start.at(0)) continue;
    const std::string bound = dialect_->literal(start.at(0).value_or(""), column.type);
    ranges.push_back(last.empty() ? cat('(', name, " < ", bound, " or ", name, " is null)")
                                  : cat(name, " >= ", last, " and ", name, " < ", bound));
    last = bound;
  }
  ranges.push_back(last.empty() ? "" : cat(name, " >= ", last));
  return ranges;
}

}  // namespace anydelta
