#include "methods/change_table/change_list.h"

#include "methods/state.h"
#include "rows/calendar.h"
#include "rows/number.h"

namespace anydelta {
namespace {

struct ShadowState {
  /// `Triggers::Standing::version`.
  std::string triggers;
  /// What the mark table holds once the last read is acknowledged.
  std::string mark;
  std::optional<int64_t> source_rows;

  void fields(const auto& field) {
    field("triggers", triggers);
    field("mark", mark);
    field("rows_after", source_rows);
  }
};

struct SequenceState {
  std::string pointer;

  void fields(const auto& field) { field("pointer", pointer); }
};

/// Entries are removed by their ids, never up to one, so one that commits late is still there for the next run.
class ShadowTable final : public ChangeList {
 public:
  ShadowTable(SqlSource& source, Triggers triggers, std::string feed)
      : source_(source), dialect_(source.dialect()), triggers_(std::move(triggers)), feed_(std::move(feed)) {}

  std::string open(const FeedState& state) override {
    Database& database = source_.snapshot();
    last_ = load_state<ShadowState>(state);
    standing_ = triggers_.inspect(database);
    if (!standing_.has_tables) return standing_.flaw;
    found_ = triggers_.read_marks(database);
    rows_ = database.fetch_integers("select count(*) " + source_.rows_of({})).front();
    const std::string sql =
        cat("select ", triggers_.own("id"), ", ", triggers_.own("sign"), ' ', entries(), " order by 1");
    for_each_row(*database.query(sql, {.origin = describe()}), [&](Cells cells) {
      const int64_t id = parse_integer(cells[0].value_or("")).value();
      if (ranges_.empty() || ranges_.back().second != id - 1) ranges_.emplace_back(id, id);
      ranges_.back().second = id;
      added_ += parse_integer(cells[1].value_or("")).value_or(0);
    });
    if (!standing_.flaw.empty()) return standing_.flaw;
    if (!found_.losses.empty()) return "a trigger could not list the key of a changed row";
    if (found_.mark.empty()) return "the triggers' tables were emptied, as by a crash or a failover of the server";
    if (standing_.version != last_.triggers) return "DDL or TRUNCATE has run, so the triggers may have missed changes";
    // The last run's entries may just be waiting for their removal, but a restored source would look the same.
    if (found_.mark != last_.mark)
      return "the last run's keys are still listed, another store has consumed keys, or one side was restored from a "
             "backup";
    if (rows_ - added_ != last_.source_rows) return "rows came or went without a trigger firing, as by TRUNCATE";
    return {};
  }

  std::string entries() const override { return cat("from ", dialect_.quote(triggers_.shadow()), " s"); }
  std::string describe() const override { return "the keys in " + printable(triggers_.shadow().text()); }

  void finish(Request& request) override {
    const std::string install = cat("`anydelta trigger install ", printable(feed_), '`');
    if (!standing_.flaw.empty()) {
      request.notes.push_back(cat("warning: ", standing_.flaw, ", so each run reads in full. Run ", install));
    } else if (standing_.unguarded) {
      request.notes.push_back(Triggers::unguarded_warning(feed_));
    } else if (!found_.losses.empty()) {
      request.notes.push_back(cat("warning: a trigger could not list a key. If that happens again, run ", install));
    }
    const bool is_settled = ranges_.empty() && found_.losses.empty() && !found_.mark.empty();
    new_mark_ = is_settled && found_.mark == last_.mark ? found_.mark : found_.successor(request.uuid);
    save_state(ShadowState{.triggers = standing_.version, .mark = new_mark_, .source_rows = rows_}, request.state);
  }

  void acknowledge() override {
    if (standing_.has_tables && new_mark_ != found_.mark)
      triggers_.consume(*source_.switch_to_writing({}), ranges_, found_, new_mark_);
  }

 private:
  SqlSource& source_;
  const Dialect& dialect_;
  Triggers triggers_;
  std::string feed_;
  Triggers::Standing standing_;
  ShadowState last_;
  Triggers::Marks found_;
  std::string new_mark_;
  /// The source's rows, and how many of them the entries account for.
  int64_t rows_ = 0;
  int64_t added_ = 0;
  Triggers::IdRanges ranges_;
};

/// Only read. Entries that commit out of order are caught by reaching back `safety_lower` behind the pointer.
class PointerTable final : public ChangeList {
 public:
  PointerTable(SqlSource& source, ChangeTableSettings settings, Micros now)
      : source_(source),
        now_(now),
        settings_(std::move(settings)),
        table_(source.dialect().quote(TableName::parse(settings_.table))) {}

  std::string open(const FeedState& state) override {
    const Schema columns = source_.snapshot().describe(table_);
    column_ = columns[require_column(columns, settings_.sequence, "`sequence`")];
    const std::string name = source_.dialect().quote(column_.name);
    const auto ends = source_.snapshot().fetch(cat("select min(", name, "), max(", name, ") from ", table_)).at(0);
    const std::string pointer = load_state<SequenceState>(state).pointer;
    if (ends[1] && !sorts_in_order(name, ends[1].value_or("")))
      return "the sequence is no number column, nor text of one length, and so does not sort as it rises";
    newest_ = ends[1].value_or("");
    if (!newest_.empty()) lower_limit(newest_);
    if (const std::string horizon = horizon_like(newest_);
        !horizon.empty() && compare_values(newest_, horizon, column_.type) > 0) {
      newest_ = source_.snapshot()
                    .fetch(cat("select max(", name, ") from ", table_, " where ", name,
                               " <= ", source_.dialect().literal(horizon, column_.type)))
                    .at(0)
                    .at(0)
                    .value_or("");
    }
    if (pointer.empty()) return "the change table was empty, so a purge since then would not show";
    if (newest_.empty() || compare_values(newest_, pointer, column_.type) < 0)
      return "the change table was emptied, or its sequence went back";
    if (compare_values(ends[0].value_or(""), is_number() ? add_numbers(pointer, "1") : pointer, column_.type) > 0)
      return "the change table was purged past the pointer";
    if (counts_steps(pointer) && compare_values(ends[0].value_or(""), pointer, column_.type) < 0 && has_lost(pointer))
      return "the change table was purged, and the pointer's own entry is gone";
    lower_ = lower_limit(pointer);
    return {};
  }

  std::string entries() const override {
    const Dialect& dialect = source_.dialect();
    return cat("from ", table_, " s",
               lower_.empty()
                   ? ""
                   : cat(" where s.", dialect.quote(column_.name), " >= ", dialect.literal(lower_, column_.type)));
  }
  std::string describe() const override {
    return cat("the keys in ", printable(settings_.table),
               lower_.empty() ? "" : cat(" with ", printable(column_.name), " >= ", lower_));
  }
  void finish(Request& request) override { save_state(SequenceState{.pointer = newest_}, request.state); }

 private:
  bool is_number() const { return column_.type.is_exact_number(); }

  int64_t count(const std::string& what) const { return source_.snapshot().fetch_integers("select " + what).at(0); }

  /// A table with one entry for each key raises that entry's sequence in place.
  bool has_lost(const std::string& pointer) const {
    const Dialect& dialect = source_.dialect();
    const std::string test = cat(dialect.quote(column_.name), " = ", dialect.literal(pointer, column_.type));
    if (count(cat("count(*) from ", table_, " where ", test)) > 0) return false;
    const Names key = source_.snapshot().primary_key(TableName::parse(settings_.table));
    return key.empty() || lists_column(key, column_.name);
  }

  bool sorts_in_order(const std::string& name, const std::string& example) const {
    if (is_number() || !all_digits(example)) return true;
    return !column_.spelled_out &&
           count(cat("count(distinct ", filled(source_.dialect().digests.length, name), ") from ", table_)) == 1;
  }

  bool counts_steps(const std::string& value) const {
    return is_number() || (column_.type.kind == Kind::text && all_digits(value) && settings_.safety_is_span != true);
  }

  /// The latest time that an entry can rightly have, in any zone; empty if the sequence is no time. An entry beyond it
  /// is read, but must not move the pointer past those that are yet to come.
  std::string horizon_like(const std::string& value) const {
    if (value.empty() || counts_steps(value)) return {};
    if (column_.type.kind == Kind::timestamp) return timestamp_text(column_.type.zoned ? now_ : now_ + (14 * kHour));
    return format_moment(now_ + (2 * kDay), all_digits(value) ? "YYYYMMDD" : "YYYY-MM-DD");
  }

  /// In the spelling of `pointer`.
  std::string lower_limit(const std::string& pointer) const {
    const bool counts = counts_steps(pointer);
    if (settings_.safety_is_span == counts)
      throw_usage("`safety_lower` must be ", counts ? "a number of steps" : R"(a span such as "30m")",
                  " for the sequence ", shown(column_.name));
    const int64_t safety = settings_.safety_is_span ? settings_.safety_lower : (counts ? 100 : 30 * kMinute);
    if (counts) {
      std::string number;
      append_number(number, pointer);
      number = add_numbers(number, cat(-safety));
      if (is_number()) return number;
      // SAP's change pointers are numbered by digits padded with zeros.
      if (number.starts_with('-')) number = "0";
      return std::string(pointer.size() - number.size(), '0') + number;
    }
    const auto moment = parse_moment(pointer);
    if (!moment || is_number())
      throw_fault("the sequence ", shown(column_.name), " holds ", shown(pointer),
                  ", which is neither a number nor an ISO 8601 time");
    const Micros limit = moment->micros() - safety;
    if (column_.type.kind == Kind::timestamp) return timestamp_text(limit);
    return format_moment(limit, all_digits(pointer) ? "YYYYMMDD" : "YYYY-MM-DD");
  }

  SqlSource& source_;
  Micros now_;
  ChangeTableSettings settings_;
  std::string table_;
  Column column_;
  std::string newest_;
  std::string lower_;
};

}  // namespace

std::unique_ptr<ChangeList> open_shadow_table(SqlSource& source, Triggers triggers, std::string feed) {
  return std::make_unique<ShadowTable>(source, std::move(triggers), std::move(feed));
}

std::unique_ptr<ChangeList> open_pointer_table(SqlSource& source, const ChangeTableSettings& settings, Micros now) {
  return std::make_unique<PointerTable>(source, settings, now);
}

}  // namespace anydelta
