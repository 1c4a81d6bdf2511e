#include "targets/table/load_stamp.h"

#include <algorithm>

#include "rows/calendar.h"
#include "rows/values.h"

namespace anydelta {
namespace {

std::optional<Micros> fetch_instant(Database& database, const std::string& sql) {
  const auto rows = database.fetch(sql);
  const auto moment = parse_moment(rows.empty() ? "" : rows[0].at(0).value_or(""));
  return moment ? std::optional(moment->micros()) : std::nullopt;
}

/// As text a stamp drops its trailing zeros, and would then sort after later ones.
Micros with_all_digits(Micros stamp) { return stamp % 10 == 0 ? stamp + 1 : stamp; }

std::string name_stamp_index() { return "anydelta_at_" + to_hex(bytes_of(random_id())); }

}  // namespace

void require_free_stamp_name(const TargetSettings& settings, const Schema& others) {
  if (settings.loaded_at.empty() || !find_column(others, settings.loaded_at)) return;
  throw_usage(
      "`loaded_at` names the column ", shown(settings.loaded_at),
      ", which the target already gets from its feed or its mode. Choose another name, or `exclude` the column");
}

LoadStamp::LoadStamp(Database& database, const TargetSettings& settings, const Schema& others)
    : database_(database),
      table_(TableName::parse(settings.place)),
      column_{.name = settings.loaded_at, .type = {.kind = Kind::timestamp, .scale = 6, .zoned = true}} {
  require_free_stamp_name(settings, others);
  if (column_.name.size() > dialect_.limits.name_bytes)
    throw_usage(dialect_.name, " would cut the name in `loaded_at` at ", dialect_.limits.name_bytes,
                " bytes. Shorten it");
}

std::string LoadStamp::declaration() const {
  return is_wanted() ? cat(", ", dialect_.quote(column_.name), ' ', dialect_.declare(column_.type, true)) : "";
}

bool LoadStamp::is_missing_in(const Schema& actual) {
  if (!is_wanted()) return false;
  const auto found = find_column(actual, column_.name);
  if (!found) return true;
  const Column& held = actual[*found];
  column_.name = held.name;
  const bool fits = dialect_.types.enforced
                        ? held.type.kind == Kind::timestamp && held.fraction_digits.value_or(held.type.scale) >= 6
                        : held.type.kind == Kind::text;
  if (!fits) {
    throw_fault("the table's column ", shown(held.name), " cannot hold the microseconds of `loaded_at`. Make it ",
                dialect_.declare(column_.type, true), ", or choose another name");
  }
  return false;
}

void LoadStamp::add() {
  database_.execute(dialect_.add_column(table_, column_));
  index();
}

std::string LoadStamp::index_declaration() const {
  return is_wanted() ? ", " + dialect_.declare_index(name_stamp_index(), {column_}, false) : "";
}

void LoadStamp::index() {
  if (!is_wanted()) return;
  database_.execute(dialect_.create_index(table_, name_stamp_index(), {column_}, false));
}

void LoadStamp::take(bool table_is_new) {
  if (!is_wanted()) return;
  const std::string& clock = dialect_.sessions.clock_query;
  stamp_ = now_ =
      with_all_digits((clock.empty() ? std::nullopt : fetch_instant(database_, clock)).value_or(system_time()));
  const std::string newest = cat("select max(", dialect_.quote(column_.name), ") from ", dialect_.quote(table_));
  if (!table_is_new) stamp_ = with_all_digits(std::max(now_, fetch_instant(database_, newest).value_or(0) + 1));
}

void LoadStamp::forget_leap() {
  if (stamp_ > now_ + kDay) stamp_ = now_;
}

void LoadStamp::fill_gaps() {
  if (!is_wanted()) return;
  const std::string name = dialect_.quote(column_.name);
  database_.execute(
      cat("update ", dialect_.quote(table_), " set ", name, " = ", literal(), " where ", name, " is null"));
}

std::string LoadStamp::text() const { return timestamp_text(stamp_); }

std::string LoadStamp::literal() const {
  return dialect_.types.enforced ? dialect_.literal(text(), column_.type)
                                 : dialect_.text(value_text(text(), column_.type));
}

std::string LoadStamp::assignment() const {
  return is_wanted() ? cat(", ", dialect_.quote(column_.name), " = ", literal()) : "";
}

}  // namespace anydelta
