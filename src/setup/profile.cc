#include "setup/profile.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "rows/calendar.h"

namespace anydelta {
namespace {

constexpr size_t kSampleCells = 2'000'000;
constexpr size_t kMostRepeatedKeys = 1000;
constexpr size_t kRowsToSeekAgain = 100'000;

uint64_t hash_of(const Cell& cell) { return cell ? hash64(*cell) : 0; }

uint64_t hash_key(const std::vector<size_t>& key, const auto& hash_at) {
  uint64_t hash = 0;
  for (const size_t column : key) hash = hash64(bytes_of(hash_at(column)), hash);
  return hash;
}

/// Visits each row in the order of `columns`, which grows if later rows have more.
void visit_rows(const SourceSettings& settings, Schema& columns, const std::function<bool(Cells)>& visit) {
  const auto source = open_source(settings);
  const auto reader = source->read({});
  if (columns.empty()) columns = reader->header()->columns;
  Row row;
  std::vector<Cell> ordered;
  while (const auto chunk = reader->next()) {
    const size_t count = chunk->load();
    std::vector<size_t> places;
    for (const Column& column : chunk->header()->columns) {
      places.push_back(find_column(columns, column.name).value_or(columns.size()));
      if (places.back() == columns.size()) columns.push_back(column);
    }
    ordered.assign(columns.size(), Cell());
    for (size_t i = 0; i < count; ++i) {
      chunk->read(i, row);
      for (size_t column = 0; column < places.size(); ++column) ordered[places[column]] = row[column];
      if (!visit(ordered)) return;
    }
  }
}

std::vector<uint64_t> hashes_of(Cells cells) {
  std::vector<uint64_t> hashes;
  for (const Cell& cell : cells) hashes.push_back(hash_of(cell));
  return hashes;
}

void note_number(ColumnProfile::AsNumber& seen, std::string_view text, NumberFormat format) {
  std::string number;
  // A code such as 1E5 is no number.
  seen.fits = text.find_first_of("eE+") == std::string_view::npos && append_number(number, text, format);
  if (!seen.fits) return;
  const size_t mark = text.find(format.decimal);
  seen.whole_digits = std::max(seen.whole_digits, std::min(number.find('.'), number.size()));
  if (mark == std::string_view::npos) return;
  seen.has_fraction = true;
  const size_t scale = std::ranges::count_if(text.substr(mark), is_digit);
  seen.scale = std::max(seen.scale, scale);
  seen.least_scale = std::min(seen.least_scale, scale);
  seen.has_trailing_zero |= scale > 1 && text.ends_with('0');
}

void note_moment(ColumnProfile::AsMoment& seen, std::string_view text, const std::string& pattern) {
  const auto moment = parse_moment(text, pattern);
  // In a code such as 20250301-0001, the end is no time zone.
  const bool has_clock = moment && (moment->nanos != 0 || text.find("00:00") != std::string_view::npos ||
                                    text.find("000000") != std::string_view::npos);
  seen.fits = moment && (has_clock || !moment->offset);
  if (!moment) return;
  seen.has_time |= moment->nanos != 0 || moment->offset.has_value() || text.size() > 10;
  seen.earliest = std::min(seen.earliest, moment->micros());
  seen.latest = std::max(seen.latest, moment->micros());
  seen.has_nanoseconds |= moment->nanos % 1000 != 0;
}

}  // namespace

std::array<NumberFormat, kNumberSpellings> number_spellings(const FileOptions& options) {
  const NumberFormat given = options.text_format().number;
  if (options.decimal || options.thousands || options.format == FileFormat::xlsx) return {given, given, given};
  return {given, {.decimal = ',', .thousands = '.'}, {.decimal = '.', .thousands = ','}};
}

std::array<std::string, kDateSpellings> date_spellings(const FileOptions& options) {
  if (!options.date_format.empty()) return {options.date_format, options.date_format, options.date_format};
  return {"", "DD/MM/YYYY", "MM/DD/YYYY"};
}

Profile Profile::of(const SourceSettings& settings, uint64_t most_rows) {
  const auto numbers = number_spellings(settings.options);
  const auto dates = date_spellings(settings.options);
  Profile profile;
  Schema columns;
  visit_rows(settings, columns, [&](Cells cells) {
    profile.columns.resize(cells.size(), {.blank = profile.rows});
    if (profile.rows * cells.size() < kSampleCells) profile.sample.push_back(hashes_of(cells));
    for (size_t i = 0; i < cells.size(); ++i) {
      ColumnProfile& seen = profile.columns[i];
      const std::string_view text = trim(cells[i].value_or(""));
      ++(text.empty() ? seen.blank : seen.filled);
      const Kind kind = columns[i].type.kind;
      if (!text.empty() && (kind == Kind::date || kind == Kind::timestamp)) {
        for (auto& moment : seen.as_moment) note_moment(moment, text, "");
      }
      if (text.empty() || kind != Kind::text) continue;
      seen.has_marks = seen.has_marks || text.find_first_of(".,") != std::string_view::npos;
      seen.only_digits = seen.only_digits && all_digits(text);
      seen.leading_zeros |= text.size() > 1 && text[0] == '0' && is_digit(text[1]);
      seen.is_boolean = seen.is_boolean && (lower(text) == "true" || lower(text) == "false");
      seen.is_time_of_day = seen.is_time_of_day && parse_time_of_day(text).value_or(1) % 1000 == 0;
      for (size_t way = 0; way < kNumberSpellings; ++way) {
        if (seen.as_number.at(way).fits) note_number(seen.as_number.at(way), text, numbers.at(way));
      }
      for (size_t way = 0; way < kDateSpellings; ++way) {
        if (seen.as_moment.at(way).fits) note_moment(seen.as_moment.at(way), text, dates.at(way));
      }
    }
    return ++profile.rows < most_rows;
  });
  profile.columns.resize(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) profile.columns[i].column = columns[i];
  for (auto& row : profile.sample) row.resize(columns.size());
  return profile;
}

bool mostly_recur(const SourceSettings& earlier, const SourceSettings& later, const Names& key) {
  Schema columns = open_source(later)->read({})->header()->columns;
  std::vector<size_t> compared;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (key.empty() || lists_column(key, columns[i].name)) compared.push_back(i);
  }
  const auto key_of = [&](Cells cells) { return hash_key(compared, [&](size_t i) { return hash_of(cells[i]); }); };
  std::unordered_set<uint64_t> missing;
  visit_rows(earlier, columns, [&](Cells cells) {
    missing.insert(key_of(cells));
    return missing.size() < kRowsToSeekAgain;
  });
  const size_t sought = missing.size();
  visit_rows(later, columns, [&](Cells cells) {
    missing.erase(key_of(cells));
    return 2 * missing.size() >= sought;
  });
  return !compared.empty() && 2 * missing.size() < sought;
}

bool is_unique(const HashedRows& sample, const std::vector<size_t>& key) {
  std::unordered_set<uint64_t> seen;
  return std::ranges::all_of(sample, [&](const auto& row) {
    return seen.insert(hash_key(key, [&](size_t column) { return row[column]; })).second;
  });
}

HashedRows find_repeats(const SourceSettings& settings, const Profile& profile, const std::vector<size_t>& key) {
  Schema columns;
  for (const ColumnProfile& seen : profile.columns) columns.push_back(seen.column);
  const auto key_of = [&](Cells cells) { return hash_key(key, [&](size_t column) { return hash_of(cells[column]); }); };
  std::vector<uint64_t> all;
  all.reserve(profile.rows);
  visit_rows(settings, columns, [&](Cells cells) {
    all.push_back(key_of(cells));
    return true;
  });
  std::ranges::sort(all);
  std::set<uint64_t> repeated;
  for (size_t i = 1; i < all.size() && repeated.size() < kMostRepeatedKeys; ++i) {
    if (all[i] == all[i - 1]) repeated.insert(all[i]);
  }
  HashedRows rows;
  if (repeated.empty()) return rows;
  visit_rows(settings, columns, [&](Cells cells) {
    if (repeated.contains(key_of(cells))) rows.push_back(hashes_of(cells));
    return rows.size() < 20 * kMostRepeatedKeys;
  });
  return rows;
}

}  // namespace anydelta
