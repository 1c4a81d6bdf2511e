#include "targets/table/table.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sql/registry.h"
#include "targets/unfit.h"

namespace anydelta {
namespace {

bool is_text(const Column& held, const Dialect& dialect) {
  return held.type.kind == Kind::text && (!held.spelled_out || dialect.catalogue.hides_long_text);
}

/// The type to which a column that would alter values can be widened, if there is one.
std::optional<Type> exact_widening(const Type& held, const Type& wanted, const Dialect& dialect) {
  const auto wide = widest(held, wanted);
  const bool helps =
      dialect.types.enforced && !keeps_exactly(held, wanted, dialect) && wide && dialect.stored_type(*wide) == *wide;
  return helps ? wide : std::nullopt;
}

std::string summand_misfit(std::string_view value) {
  return is_digit(value.back()) ? "" : cat(shown(value), " has no sum");
}

}  // namespace

std::optional<RefusedData> try_step(Database& database, const std::string& savepoint,
                                    const std::function<void()>& step) {
  std::optional<RefusedData> refusal;
  database.execute("savepoint " + savepoint);
  try {
    step();
  } catch (const RefusedData& refused) {
    refusal = refused;
    database.execute("rollback to savepoint " + savepoint);
  }
  database.execute("release savepoint " + savepoint);
  return refusal;
}

bool keeps_exactly(const Type& held, const Type& wanted, const Dialect& dialect) {
  const bool fixed_point = wanted.kind == Kind::integer || wanted.kind == Kind::boolean || wanted.precision > 0;
  switch (held.kind) {
    case Kind::text:
      return true;
    case Kind::integer:
      return fixed_point && wanted.scale == 0;
    case Kind::decimal:
      // SQLite holds a fraction as a double, which is good for 15 digits.
      if (!dialect.types.enforced) return wanted.kind == Kind::real || (fixed_point && wanted.precision <= 15);
      return held.precision == 0 ? wanted.is_number() : fixed_point && held.scale >= wanted.scale;
    default:
      return held.kind == wanted.kind ? held.scale >= wanted.scale
                                      : held.kind == Kind::timestamp && wanted.kind == Kind::date;
  }
}

std::string declare_columns(const Dialect& dialect, const Schema& columns, const std::vector<size_t>& indexed) {
  Names parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    parts.push_back(cat(dialect.quote(columns[i].name), ' ', dialect.declare(columns[i], contains(indexed, i))));
  }
  return join(parts);
}

Table::Table(Database& database, const TargetSettings& settings, TableDesign design)
    : database_(database),
      settings_(settings),
      design_(std::move(design)),
      presentation_(settings, design_.columns, design_.keyless ? std::vector<size_t>() : design_.matched) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    const Type stored = dialect_.stored_type(column.type);
    if (is_sum(i) && stored != column.type) {
      throw_usage("this database has no exact type for the sums of ", shown(column.name),
                  ". Give it one such as decimal(17,2) in `types`");
    }
    column.type = stored;
    column.native = usable_native_type(i);
    if (column.name.size() > dialect_.limits.name_bytes) {
      throw_usage(dialect_.name, " would cut the column name ", shown(column.name), " at ", dialect_.limits.name_bytes,
                  " bytes. Shorten it in `rename`");
    }
  }
}

ValueChecks Table::value_checks(const Layout& layout) const {
  ValueChecks checks;
  // An envelope spells each value as JSON.
  if (is_envelope(settings_.shape)) return checks;
  std::map<std::string, size_t> sources;
  for (size_t i = 0; i < layout.columns.size(); ++i) sources[layout.columns[i].name] = i;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto source = sources.find(design_.columns[i].name);
    // The server alone judges what `date_format` spells.
    if (source == sources.end() || presentation_.columns()[i].type != design_.columns[i].type) continue;
    ColumnLimits limits = limits_[i];
    limits.type = columns_[i].type;
    ValueCheck check = is_sum(i) ? summand_misfit : limits.check(dialect_);
    if (check) checks.emplace_back(source->second, std::move(check));
  }
  return checks;
}

Schema Table::inspect() {
  Schema actual = database_.describe_table(name_);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto found = find_column(actual, columns_[i].name);
    if (!found) continue;
    columns_[i].name = actual[*found].name;
    limits_[i].held = actual[*found];
  }
  const auto for_each_listed = [&](const std::string& query, const auto& take) {
    if (query.empty()) return;
    for (const auto& row : database_.fetch(dialect_.about(name_, query))) {
      if (const auto i = find_column(columns_, row[0].value_or(""))) take(limits_[*i], row[1].value_or(""));
    }
  };
  for_each_listed(dialect_.catalogue.text_lengths,
                  [](ColumnLimits& limits, const std::string& length) { limits.characters = parse_integer(length); });
  for_each_listed(steward().altering_columns,
                  [](ColumnLimits& limits, const std::string& declaration) { limits.altering = declaration; });
  return actual;
}

TableRules rules_for_writing(Database& database, const TableName& table, const TargetSettings& settings) {
  TableRules rules = database.dialect().steward().rules(database, table);
  if (!rules.obstacles.empty()) throw_fault("the table cannot be a target: ", rules.obstacles.front());
  if (rules.is_filtered && !accepts_row_security(settings.connection.value())) {
    throw_fault(
        "row-level security may hide rows of the table from this user, and updates and deletes would pass them over. "
        "Write as the table's owner or as a user with BYPASSRLS. If the policies let this user write every row, add "
        "the option row_security=on to the connection's URL");
  }
  return rules;
}

bool Table::has_all_columns() {
  inspect();
  return std::ranges::all_of(limits_, [](const ColumnLimits& limits) { return limits.held.has_value(); });
}

void Table::widen_for_resend() {
  if (!database_.has_table(name_)) return;
  const Schema actual = database_.describe_table(name_);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto held = find_column(actual, columns_[i].name);
    const auto wide = held ? exact_widening(actual[*held].type, columns_[i].type, dialect_) : std::nullopt;
    if (wide) retype({.column = {actual[*held].name, *wide}, .indexed = contains(design_.matched, i)});
  }
}

void Table::create() {
  const std::string declared =
      declare_columns(dialect_, columns_, design_.keyless ? std::vector<size_t>() : design_.matched);
  const bool at_once = steward().declares_indexes;
  database_.execute(cat("create table ", quoted_, " (", declared, stamp_.declaration(),
                        steward().required_key(database_), at_once ? declare_indexes() : "", ')'));
  for (const std::string& statement : steward().after_creating)
    database_.execute(filled(statement, {{"table", quoted_}}));
  is_new_ = true;
  lacks_index_ = !at_once;
  // Where DDL ends the transaction, the index cannot wait for the rows.
  if (!dialect_.sessions.has_transactional_ddl) index_if_new();
}

void Table::prepare(const std::optional<Layout>& earlier, bool adopting) {
  steward().allow_columns(database_, columns_.size());
  if (!database_.has_table(name_)) {
    create();
    return;
  }
  const Schema actual = inspect();
  const Schema written = earlier ? settings_.mode->design(settings_, *earlier).columns : Schema();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (find_column(actual, column.name)) continue;
    // A later request may have renamed it, in a step that the database could not take back.
    if (find_column(written, design_.columns[i].name)) {
      throw UnfitRow(cat("the table no longer has the column ", shown(column.name), ". Bring it back with its values. ",
                         settings_.resend_step()));
    }
    if (adopting) {
      throw_fault("the table has no column ", shown(column.name),
                  ", so its rows cannot be adopted. Add and fill it, or map it with `rename`");
    }
    alter("add the column " + shown(column.name), [&] { database_.execute(dialect_.add_column(name_, column)); });
  }
  if (stamp_.is_missing_in(actual)) alter("add the column for `loaded_at`", [&] { stamp_.add(); });
  if (earlier) {
    follow_types(Table(database_, settings_, settings_.mode->design(settings_, *earlier)), actual);
  } else {
    require_bytewise_matching();
    for (const Column& column : columns_) require_exact_column(column, actual);
  }
  learn_rules();
  database_.execute_each(rules_.prerequisites);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (lists_column(rules_.numbered, columns_[i].name)) numbered_.push_back(i);
  }
  if (!dialect_.sessions.has_transactional_ddl) index_if_new();
}

void Table::require_exact_column(const Column& column, const Schema& actual) const {
  const auto held = find_column(actual, column.name);
  if (!held || keeps_exactly(actual[*held].type, column.type, dialect_)) return;
  throw_fault("the table's column ", shown(column.name), " is ", type_name(actual[*held].type),
              ", and would alter values of type ", type_name(column.type), ". Change the column, or ",
              exact_widening(actual[*held].type, column.type, dialect_)
                  ? cat("run `anydelta resend ", settings_.name, "` to have it widened")
                  : "give the feed's that type in `types`");
}

void Table::require_same_grain(const Table& earlier) const {
  const auto matched_names = [](const Table& table) {
    Names names;
    for (const size_t i : table.design_.matched) names.push_back(table.design_.columns[i].name);
    return names;
  };
  if (design_.keyless != earlier.design_.keyless ||
      (!design_.keyless && matched_names(*this) != matched_names(earlier)))
    settings_.throw_needs_resend("the feed's key has changed");
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (is_sum(i) && !find_column(earlier.design_.columns, design_.columns[i].name))
      settings_.throw_needs_resend(cat(shown(columns_[i].name), " is a new measure"));
  }
}

void Table::follow_types(const Table& earlier, const Schema& actual) {
  for (const Column& sum : earlier.design_.columns) {
    if (settings_.mode->holds_sums && !find_column(design_.columns, sum.name))
      settings_.throw_needs_resend(cat(shown(sum.name), " is no longer a measure"));
  }
  require_same_grain(earlier);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto at = find_column(earlier.design_.columns, design_.columns[i].name);
    if (!at) {
      require_exact_column(columns_[i], actual);
      continue;
    }
    const Type& then = earlier.design_.columns[*at].type;
    const Type& now = design_.columns[i].type;
    const bool matched = contains(design_.matched, i);
    const Column& held = actual[require_column(actual, columns_[i].name, "the target")];
    const bool held_as_text = is_text(held, dialect_);
    // Text takes any value, but "2.50" would no longer match the "2.500" that SQLite gets for a wider decimal. The same
    // goes for a wider type that another database can hold only as text.
    const bool respelled = !dialect_.types.enforced
                               ? now.kind == Kind::decimal && (then.scale != now.scale || then.kind != now.kind)
                               : then != now && columns_[i].type.kind == Kind::text;
    // The type of a sum has a fixed number of digits, so it does not widen by the usual rule.
    const bool wider = earlier.design_.columns[*at].widens_to(now) || is_sum(i);
    // A new type respells the image and logs nothing, so current rows would keep their old text.
    const bool stays_true = held_as_text && settings_.mode->is_log;
    if (wider ? matched && respelled : matched || !stays_true) {
      settings_.throw_needs_resend(
          cat("the column ", shown(columns_[i].name), " changed from ", type_name(then), " to ", type_name(now)));
    }
    if (held_as_text && dialect_.types.enforced) {
      columns_[i].type = {};
    } else if (!widen(i, earlier.columns_[*at].type, held.type) && steward().knows_rules()) {
      // The owner may have narrowed it. Other products might describe even a column of ours as another type.
      require_exact_column(columns_[i], actual);
    }
  }
}

bool Table::widen(size_t column, const Type& earlier, const Type& held) {
  Type& type = columns_[column].type;
  if (type == earlier) return false;
  // A table that its owner made may be wider already, and must lose no digits.
  if (dialect_.types.enforced) type = widest(held, type).value_or(type);
  // Where types are not enforced, only an integer column must change: it would turn decimals into doubles.
  if (dialect_.types.enforced ? held == type : earlier.kind != Kind::integer) return false;
  limits_[column] = {};
  retype({.column = {.name = columns_[column].name, .type = type}, .indexed = contains(design_.matched, column)});
  return true;
}

/// A union takes its collation from the table's column, so this asks how that column compares without writing to it.
/// A native type may ignore trailing blanks, since it then pads all values to one length.
void Table::require_bytewise_matching() {
  for (const size_t i : design_.matched) {
    if (columns_[i].type.kind != Kind::text) continue;
    const Schema actual = database_.describe(cat("(select ", quoted(i), " from ", quoted_, ") c"));
    std::string flaw;
    if (actual.front().type.kind != Kind::text && design_.columns[i].type.kind == Kind::text) {
      flaw = "is not text, so 007 would match 7";
    } else if (is_text(actual.front(), dialect_) &&
               database_
                       .fetch_column(
                           filled(dialect_.syntax.collation_probe, {{"column", quoted(i)},
                                                                    {"table", quoted_},
                                                                    {"from_nothing", dialect_.syntax.from_nothing}}) +
                           (is_held_natively(i) || !dialect_.syntax.padded_length.empty() ? "" : " or k = 'a '"))
                       .at(0) != "0") {
      flaw = "ignores letter case or trailing blanks";
    }
    if (flaw.empty()) continue;
    throw_fault("the column ", shown(columns_[i].name), ' ', flaw,
                ", and rows must match bytewise. Make it text with a binary "
                "collation, or drop the table and let anydelta create it");
  }
}

void Table::fill_new_columns(const Layout& earlier) {
  const Mode& mode = *settings_.mode;
  const TableDesign before = mode.design(settings_, earlier);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (is_computed(i) || find_column(before.columns, design_.columns[i].name)) continue;
    const std::string name = quoted(i);
    // A column that the owner has added beforehand may hold defaults. If its rules refuse NULL, it must keep them.
    if (limits_[i].held && !mode.is_log && steward().knows_rules()) {
      try_step(database_, "anydelta_blank", [&] {
        database_.execute(cat("update ", updated_name(), " set ", name, " = ",
                              columns_[i].blank_is_text ? "''" : "null", stamp_.assignment(), " where ", name,
                              " is not null"));
      });
    }
    if (!columns_[i].blank_is_text) continue;
    if (!dialect_.limits.holds_empty_values) {
      if (settings_.on_unfit == OnUnfit::null) continue;
      throw_fault("the new column ", shown(columns_[i].name), " is empty text in the rows that are there, which ",
                  dialect_.name,
                  R"( cannot hold. Set on_unfit = "null" to leave it NULL, or resend once every row has a value)");
    }
    database_.execute(cat("update ", updated_name(), " set ", name, " = ''", stamp_.assignment(), " where ", name,
                          " is null",
                          mode.past_is_blank ? cat(" and ", added(mode.current.first), ' ', mode.current.second) : ""));
  }
}

}  // namespace anydelta
