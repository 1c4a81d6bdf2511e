#include "setup/proposal.h"

#include <algorithm>

#include "rows/calendar.h"
#include "setup/column_names.h"
#include "setup/profile.h"
#include "sources/file/file_system.h"
#include "sources/file/folder_columns.h"
#include "sql/registry.h"
#include "sql/source_log.h"

namespace anydelta {
namespace {

using Columns = std::vector<size_t>;

constexpr size_t kLongestKey = 10;
constexpr int kMostKeysTried = 6;
/// Enough to judge the stamps of a table that declares its key.
constexpr uint64_t kRowsToJudgeStamps = 100'000;
/// A smaller table is read whole in a moment, which finds its deletes too.
constexpr uint64_t kFewestRowsForPointer = 10'000;

class Proposer {
 public:
  Proposer(const SourceSettings& source, Proposal& proposal, uint64_t most_rows)
      : source_(source),
        out_(proposal),
        profile_(Profile::of(source, most_rows)),
        read_all_(profile_.rows < most_rows) {
    if (profile_.columns.empty())
      throw_fault("the source is empty, without even a header, so there is nothing to go by");
    for (const ColumnProfile& seen : profile_.columns) hints_.push_back(hint_of(seen.column.name));
  }

  void run() {
    choose_spellings();
    std::string number;
    if (!source_.connection && std::ranges::any_of(profile_.columns, [&](const auto& seen) {
          return append_number(number, seen.column.name);
        }))
      out_.caveats.emplace_back(
          "A column's name is a number. If the first line is a row, add a header line, or that row is lost");
    if (out_.key.empty()) take_unique_key();
    if (out_.key.empty()) find_key();
    for (size_t i = 0; i < hints_.size(); ++i) {
      if (lists_column(out_.key, name(i))) continue;
      const Type type = type_of(i);
      // A database has chosen text on purpose, and only its first rows may have been seen.
      const bool retyped = type != profile_.columns[i].column.type;
      if (retyped && !source_.connection) out_.types.emplace_back(name(i), type);
      if (is_measure(i) && !(retyped && source_.connection)) out_.measures.push_back(name(i));
      if (is_load_stamp(i)) out_.ignore.push_back(name(i));
    }
    find_stamps();
    prefer_log();
  }

 private:
  const std::string& name(size_t i) const { return profile_.columns[i].column.name; }
  bool is_filled_text(size_t i) const {
    return profile_.columns[i].column.type.kind == Kind::text && profile_.columns[i].filled > 0;
  }

  /// Such as 1.250, which may be a thousand times as much. Another column's spelling is no proof.
  bool reads_two_ways(const ColumnProfile& seen) const {
    const auto ways = number_spellings(source_.options);
    return seen.has_marks && ways[1].decimal != ways[2].decimal && seen.as_number[1].fits && seen.as_number[2].fits;
  }

  void note_ambiguity(const ColumnProfile& seen, std::string_view settings) {
    out_.caveats.push_back(
        cat(printable(seen.column.name), " stays text, since it can be read in two ways. To type it, set ", settings));
  }

  /// The spelling that the most columns fit. If two fit equally many, the first counts only when it is the default.
  template <size_t Count>
  std::optional<size_t> best_spelling(const std::function<bool(const ColumnProfile&, size_t)>& fits,
                                      std::string_view settings) {
    std::array<size_t, Count> scores{};
    for (size_t i = 0; i < hints_.size(); ++i) {
      for (size_t way = 0; way < Count; ++way)
        scores.at(way) += is_filled_text(i) && fits(profile_.columns[i], way) ? 1 : 0;
    }
    const size_t best = std::ranges::max_element(scores) - scores.begin();
    if (best == 0 || std::ranges::count(scores, scores.at(best)) == 1) return best;
    for (size_t i = 0; i < hints_.size(); ++i) {
      if (is_filled_text(i) && fits(profile_.columns[i], best) && !fits(profile_.columns[i], 0))
        note_ambiguity(profile_.columns[i], settings);
    }
    return std::nullopt;
  }

  void choose_spellings() {
    number_way_ = best_spelling<kNumberSpellings>(
                      [&](const ColumnProfile& seen, size_t way) {
                        return seen.as_number.at(way).fits && !seen.leading_zeros && !reads_two_ways(seen);
                      },
                      "`decimal` and `thousands`")
                      .value_or(0);
    date_way_ = best_spelling<kDateSpellings>(
                    [](const ColumnProfile& seen, size_t way) { return seen.as_moment.at(way).fits; }, "`date_format`")
                    .value_or(0);
    for (const ColumnProfile& seen : profile_.columns) {
      if (reads_two_ways(seen)) note_ambiguity(seen, "`decimal` and `thousands`");
    }
    if (source_.connection) {
      number_way_ = date_way_ = 0;
      out_.caveats.clear();
    }
    const NumberFormat number = number_spellings(source_.options).at(number_way_);
    if (number_way_ > 0) out_.spelling = {{"decimal", cat(number.decimal)}, {"thousands", cat(number.thousands)}};
    if (date_way_ > 0) out_.spelling["date_format"] = date_spellings(source_.options).at(date_way_);
  }

  bool is_moment(size_t i) const {
    const ColumnProfile& seen = profile_.columns[i];
    if (seen.column.type.kind != Kind::text)
      return seen.column.type.kind == Kind::date || seen.column.type.kind == Kind::timestamp;
    if (seen.only_digits && seen.as_number.front().whole_digits == 1 && !seen.leading_zeros) return false;
    // Eight digits may as well be a document number, so they need a telling name.
    return seen.as_moment.at(date_way_).fits && (hints_[i] >= Hint::created || (seen.filled > 0 && !seen.only_digits));
  }

  Type type_of(size_t i) const {
    const ColumnProfile& seen = profile_.columns[i];
    if (!is_filled_text(i)) return seen.column.type;
    if (seen.is_boolean) return {.kind = Kind::boolean};
    if (seen.is_time_of_day && !seen.only_digits && !seen.as_number.at(number_way_).fits) return parse_type("time");
    if (is_moment(i)) {
      const auto& moment = seen.as_moment.at(date_way_);
      if (moment.has_nanoseconds) return parse_type("timestamp(9)");
      return parse_type(moment.has_time ? "timestamp" : "date");
    }
    const auto& number = seen.as_number.at(number_way_);
    const bool like_a_version =
        hints_[i] == Hint::none && number.has_trailing_zero && number.least_scale < number.scale;
    if (reads_two_ways(seen) || like_a_version) return {};
    // Spreadsheets drop the zeros at the end, so today's amounts may all lack their second digit.
    const size_t scale = std::max<size_t>(number.scale, 2);
    const size_t digits = std::max<size_t>(number.whole_digits + scale + 4, 15);
    if (!number.fits || seen.leading_zeros || digits > 38 ||
        (hints_[i] != Hint::none && hints_[i] != Hint::quantity && hints_[i] != Hint::rate))
      return {};
    if (number.has_fraction)
      return {.kind = Kind::decimal, .precision = static_cast<int>(digits), .scale = static_cast<int>(scale)};
    // Whole numbers with no telling name are often codes, and as text they lose nothing.
    return hints_[i] == Hint::none || number.whole_digits > 18 ? Type() : Type{.kind = Kind::integer};
  }

  /// A change in an ignored column is lost, so the name alone is not enough.
  bool is_load_stamp(size_t i) const {
    const auto& moment = profile_.columns[i].as_moment.at(date_way_);
    return hints_[i] == Hint::load_stamp && is_moment(i) && profile_.rows > 1 && profile_.columns[i].blank == 0 &&
           moment.latest - moment.earliest < 6 * kHour;
  }

  bool is_measure(size_t i) const {
    const Type type = type_of(i);
    return type.is_exact_number() &&
           (hints_[i] == Hint::quantity ||
            (hints_[i] == Hint::none && type.kind == Kind::decimal && (type.scale > 0 || type.precision == 0)));
  }

  bool may_be_in_key(size_t i) const {
    const Type type = type_of(i);
    const bool is_stamp =
        hints_[i] == Hint::changed || hints_[i] == Hint::changed_time || hints_[i] == Hint::load_stamp;
    return !is_stamp && hints_[i] != Hint::row_number && !is_measure(i) && hints_[i] != Hint::rate &&
           type.kind != Kind::real && type.kind != Kind::json && (type.kind != Kind::decimal || type.scale == 0) &&
           (profile_.rows == 0 || profile_.columns[i].filled > 0);
  }

  /// Key columns mostly come first. A key that is too wide only turns an update into a delete and an insert, while one
  /// that is too narrow stops a later run, so leading columns stay in even if they are constant today.
  Columns likeliest_key() const {
    const auto is_lone_id = [&](size_t i) {
      return may_be_in_key(i) && profile_.columns[i].blank == 0 && is_unique(profile_.sample, {i});
    };
    Columns prefix;
    for (size_t i = 0; i < hints_.size(); ++i) {
      const std::string plain = fold_name(name(i));
      if ((plain == "id" || plain == "uuid" || plain == "guid") && hints_[0] != Hint::client && is_lone_id(i))
        return {i};
    }
    for (size_t i = 0; i < hints_.size() && prefix.size() < kLongestKey; ++i) {
      if (!may_be_in_key(i)) continue;
      prefix.push_back(i);
      if (hints_[i] == Hint::client || !is_unique(profile_.sample, prefix)) continue;
      const bool only_id = std::ranges::all_of(
          prefix, [&](size_t at) { return at == i || hints_[at] == Hint::none || hints_[at] == Hint::date; });
      return only_id && hints_[i] == Hint::identifier && is_lone_id(i) ? Columns{i} : prefix;
    }
    for (size_t i = 0; i < hints_.size(); ++i) {
      if (hints_[i] == Hint::identifier && is_lone_id(i)) return {i};
    }
    return {};
  }

  /// One that allows NULL holds only if there is none.
  void take_unique_key() {
    const auto is_never_blank = [&](const std::string& column) {
      return std::ranges::any_of(
          profile_.columns, [&](const ColumnProfile& seen) { return seen.column.name == column && seen.blank == 0; });
    };
    std::vector<UniqueKey> keys = open_source(source_)->unique_keys();
    std::ranges::stable_sort(keys, {}, &UniqueKey::allows_null);
    for (const UniqueKey& key : keys) {
      if (key.allows_null && !std::ranges::all_of(key.columns, is_never_blank)) continue;
      out_.key = key.columns;
      out_.why_key = cat("The source declares this unique",
                         key.allows_null ? ". It may be NULL, and a second row with NULL would stop the run." : ".");
      return;
    }
  }

  /// Rows that refute a key join the sample, so the next guess holds for them too.
  void find_key() {
    const std::string rows = counted(profile_.rows, "row");
    out_.why_key =
        cat("No key was found: no leading columns are unique in the ", rows,
            ". Rows are compared whole, so a change is a delete and an insert. If you know the key, set it.");
    if (profile_.rows == 0)
      out_.why_key = "The source has no rows, so no key could be tried. Set it before the first run.";
    const bool sampled_all = read_all_ && profile_.sample.size() == profile_.rows;
    for (int tries = 0; tries < kMostKeysTried && profile_.rows > 0; ++tries) {
      const Columns key = likeliest_key();
      if (key.empty()) return;
      HashedRows repeats = sampled_all ? HashedRows() : find_repeats(source_, profile_, key);
      if (repeats.empty()) {
        for (const size_t i : key) out_.key.push_back(name(i));
        out_.why_key =
            cat("Checked: unique in all ", rows, ". Make sure that it always will be; a duplicate stops the run.");
        return;
      }
      // A row must not meet itself in the sample.
      std::ranges::sort(repeats);
      std::erase_if(profile_.sample, [&](const auto& row) { return std::ranges::binary_search(repeats, row); });
      std::ranges::move(repeats, std::back_inserter(profile_.sample));
    }
  }

  void add_stamps(Hint date, Hint time) {
    for (size_t i = 0; i < hints_.size(); ++i) {
      if (hints_[i] != date || !is_moment(i)) continue;
      StampField& field = out_.stamps.emplace_back(StampField{.column = name(i)});
      const bool has_time = type_of(i).kind == Kind::timestamp;
      for (size_t other = 0; other < hints_.size() && !has_time; ++other) {
        const bool is_time =
            type_of(other).kind == Kind::time || (is_filled_text(other) && profile_.columns[other].is_time_of_day);
        if (is_time && (hints_[other] == time || hints_[other] == date)) field.time_column = name(other);
      }
      if (has_time || !field.time_column.empty()) out_.pointer = "timestamp";
      return;
    }
  }

  void find_stamps() {
    out_.pointer = "day";
    add_stamps(Hint::created, Hint::created_time);
    const size_t created = out_.stamps.size();
    add_stamps(Hint::changed, Hint::changed_time);
    if (out_.stamps.size() == created) {
      out_.why_method =
          created > 0
              ? cat(printable(out_.stamps[0].column),
                    " tells when a row came, but no column when it changed, so each run reads everything.")
              : "No column was recognised as a changed-on stamp, so each run reads everything and finds every change.";
      out_.stamps.clear();
      return;
    }
    const std::string stamp = printable(out_.stamps.back().column);
    if (!source_.connection) {
      out_.why_method =
          cat(stamp, " tells when a row changed, but a file is read whole anyway, and a snapshot finds deletes too.");
    } else if (out_.key.empty()) {
      out_.why_method = cat(stamp, " tells when a row changed, but a pointer needs a key.");
    } else if (profile_.rows < kFewestRowsForPointer) {
      out_.why_method =
          cat(stamp, " tells when a row changed, but the table is small, and a snapshot finds deletes too.");
      out_.when_pointer = "If the table grows large, use these instead:";
    } else {
      out_.method = out_.pointer;
      out_.why_method = cat(stamp, " tells when a row changed, so most runs read only recent rows.");
    }
  }

  void prefer_log() {
    out_.has_log = source_.connection && can_follow_log(*source_.connection, {TableName::parse(source_.table)});
    if (!out_.has_log || profile_.rows < kFewestRowsForPointer) return;
    out_.method = "log";
    out_.why_method =
        "The database's log can be read, so a run reads only what has changed, deletes too. The server may then keep "
        "its log for this feed until `anydelta retire` ends it.";
    out_.stamps.clear();
  }

  const SourceSettings& source_;
  Proposal& out_;
  Profile profile_;
  bool read_all_;
  std::vector<Hint> hints_;
  size_t number_way_ = 0;
  size_t date_way_ = 0;
};

/// Whether folders such as plant=1000 tell the files apart. One with a date may as well name a full export.
bool are_partitions(const FileStatus& one, const FileStatus& other) {
  const auto undated = [](const FileStatus& file) {
    Names values;
    for (const FolderColumn& column : FolderChoice{.start = 0}.columns_of(file.path)) {
      if (!parse_moment(column.value.value_or(""))) values.push_back(column.value.value_or(""));
    }
    return values;
  };
  return undated(one) != undated(other);
}

}  // namespace

bool can_follow_log(const ConnectionSettings& connection, const std::vector<TableName>& tables) try {
  if (product_at(connection.url).open_log == nullptr || accepts_row_security(connection)) return false;
  ConnectionSettings unshared = connection;
  unshared.share.reset();
  const auto log = open_source_log(unshared, {.timeout = kMinute}, {.slot = "anydelta", .publication = "anydelta"});
  return log->missing(tables).empty() &&
         std::ranges::all_of(tables, [&](const TableName& table) { return log->inspect(table, nullptr).flaw.empty(); });
} catch (const Error&) {
  return false;
}

Proposal propose(const std::string& feed, const SourceSettings& source) {
  Proposal proposal{
      .feed = feed, .key = open_source(source)->catalogue_key(), .why_key = "The source declares this key."};
  Proposer(source, proposal, proposal.key.empty() || !source.connection ? UINT64_MAX : kRowsToJudgeStamps).run();
  return proposal;
}

std::optional<Proposal> propose_for_exports(const std::string& feed, const SourceSettings& source) {
  const std::vector<FileStatus> files = find_files(source.file);
  if (files.size() < 2 || are_partitions(files.end()[-2], files.back())) return std::nullopt;
  const auto only = [&](const FileStatus& file) {
    return SourceSettings{.file = escape_glob(file.path), .options = source.options};
  };
  Proposal proposal = propose(feed, only(files.back()));
  if (!mostly_recur(only(files.end()[-2]), only(files.back()), proposal.key)) return std::nullopt;
  proposal.caveats.emplace_back(
      R"(The last two files mostly hold the same rows, so each is taken for a full export, and only the one whose name )"
      R"(sorts last is read. pick = "each" reads all in turn, and pick = "all" as parts of one table)");
  return proposal;
}

Names propose_key(const SourceSettings& source, uint64_t first_rows) {
  Proposal proposal;
  Proposer(source, proposal, first_rows).run();
  return proposal.key;
}

}  // namespace anydelta
