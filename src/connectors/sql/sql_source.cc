#include "connectors/sql/sql_source.h"

#include <algorithm>

#include "base/error.h"
#include "rows/calendar.h"

namespace anydelta {
namespace {

constexpr int kPackages = 16;

class SqlSource final : public Source {
 public:
  explicit SqlSource(SourceSettings settings) : settings_(std::move(settings)), database_(open_snapshot(settings_)) {
    // The first statement fixes the snapshot, so the clock is never ahead of what the read can see.
    if (const std::string sql = dialect().clock_query(); !sql.empty()) {
      const auto now = parse_moment(database_->fetch(sql).at(0).at(0).value_or(""));
      if (now) clock_ = now->micros();
    }
    if (settings_.table.empty()) {
      std::string_view query = trim(settings_.query);
      while (query.ends_with(';')) query = trim(query.substr(0, query.size() - 1));
      from_ = cat('(', query, "\n) q");
      origin_ = "the query";
    } else {
      table_ = find_table(TableName::parse(settings_.table));
      from_ = dialect().quote(*table_);
      origin_ = "table " + printable(table_->text());
    }
    columns_ = database_->describe(from_);
    check_column_names(columns_, origin_);
  }

  bool selects() const override { return true; }
  std::optional<Schema> describe() override { return columns_; }
  std::optional<Micros> clock() override { return clock_; }
  Names catalogue_key() override { return table_ ? database_->primary_key(*table_) : Names(); }
  std::string explain(const Selection& selection) override { return statement(selection, {}); }

  std::unique_ptr<Reader> read(const Selection& selection) override {
    if (settings_.split_by.empty() || !selection.range.is_trivial()) return query(statement(selection, {}));
    Names queries;
    for (const std::string& range : key_ranges()) queries.push_back(statement(selection, range));
    const auto none = query(statement(selection, "1 = 0"));
    for_each_row(*none, [](Cells) {});
    return read_packages(settings_, std::move(queries), *none->header());
  }

 private:
  const Dialect& dialect() const { return database_->dialect(); }

  /// People type names in the case they think in, so a name that is not there as spelled may match in another.
  TableName find_table(const TableName& wanted) {
    if (database_->has_table(wanted)) return wanted;
    Names known;
    std::vector<TableName> alike;
    for (TableName& table : database_->tables()) {
      known.push_back(table.text());
      if (wanted.schema.empty()) table.schema.clear();
      if (fold_name(table.text()) == fold_name(wanted.text())) alike.push_back(table);
    }
    if (alike.size() == 1 && database_->has_table(alike.front())) return alike.front();
    if (dialect().product > Product::mysql) return wanted;  // synonyms and the like are in no list
    fail("there is no table or view ", shown(wanted.text()), ", or this user may not see it",
         known.empty() ? "" : ". The nearest is " + shown(nearest(wanted.text(), known)));
  }

  std::unique_ptr<Reader> query(const std::string& sql) {
    // Only a query can ask for an order.
    const bool ordered = lower(settings_.query).find("order by") != std::string::npos;
    return database_->query(sql, {.format = settings_.options.text_format(), .origin = origin_, .ordered = ordered});
  }

  std::string statement(const Selection& selection, const std::string& extra) const {
    Names wanted;
    for (const Column& column : columns_) {
      if ((selection.only_columns.empty() || lists_column(selection.only_columns, column.name)) &&
          !lists_column(selection.unwanted_columns, column.name)) {
        wanted.push_back(dialect().select_exactly(column));
      }
    }
    Names conditions{covering_sql(selection.where, columns_, selection.retyped, false, dialect()),
                     covering_sql(selection.range, columns_, {}, true, dialect()), extra};
    std::erase(conditions, "");
    return cat("select ", wanted.empty() ? "*" : join(wanted), " from ", from_, conditions.empty() ? "" : " where ",
               join(conditions, " and "));
  }

  /// Conditions that share out all rows. The database judges each by its own ordering, so none falls between two.
  Names key_ranges() {
    const Column& column = columns_[require_column(columns_, settings_.split_by, "`split_by`")];
    const std::string name = dialect().quote(column.name);
    const auto starts = database_->fetch(
        cat("select c from (select c, row_number() over (partition by g order by c) r, g from (select ", name,
            " c, ntile(", kPackages, ") over (order by ", name, ") g from ", from_, " where ", name,
            " is not null) a) b where r = 1 and g > 1 order by g"));
    Names ranges;
    std::string last;
    for (const auto& start : starts) {
      if (!start.at(0)) continue;
      const std::string bound = dialect().literal(start.at(0).value_or(""), column.type);
      ranges.push_back(last.empty() ? cat('(', name, " < ", bound, " or ", name, " is null)")
                                    : cat(name, " >= ", last, " and ", name, " < ", bound));
      last = bound;
    }
    ranges.push_back(last.empty() ? "" : cat(name, " >= ", last));
    return ranges;
  }

  SourceSettings settings_;
  std::unique_ptr<Database> database_;
  std::optional<Micros> clock_;
  std::optional<TableName> table_;
  std::string from_;
  std::string origin_;
  Schema columns_;
};

}  // namespace

std::unique_ptr<Database> open_snapshot(const SourceSettings& settings) {
  auto database = connect(settings.connection.value(), {.timeout = settings.timeout});
  database->begin(false);
  for (const std::string& sql : database->dialect().begin_snapshot()) database->execute(sql);
  return database;
}

std::unique_ptr<Source> open_sql_source(const SourceSettings& settings) {
  return std::make_unique<SqlSource>(settings);
}

std::vector<TableName> matching_tables(const SourceSettings& settings) {
  const TableName pattern = TableName::parse(settings.tables);
  // A slash is an ordinary letter in SAP's names, but not to a file pattern.
  const auto matches = [](const std::string& wanted, const std::string& name) {
    return matches_pattern(replace_all(fold_name(wanted), "/", "\x01"), replace_all(fold_name(name), "/", "\x01"));
  };
  std::vector<TableName> tables = open_snapshot(settings)->tables();
  std::erase_if(tables, [&](const TableName& table) {
    return table.table == "anydelta_positions" || !matches(pattern.table, table.table) ||
           (!pattern.schema.empty() &&
            !matches(pattern.schema.back(), table.schema.empty() ? "main" : table.schema.back()));
  });
  if (tables.empty())
    fail("no table or view matches ", shown(settings.tables), ". Check the pattern and the user's rights");
  return tables;
}

}  // namespace anydelta
