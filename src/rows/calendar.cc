#include "rows/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/text.h"

namespace anydelta {
namespace {

/// Year, month, day, hour, minute, second.
using Fields = std::array<int, 6>;
constexpr int kNoSecond = -1;
constexpr Fields kNoFields{0, 0, 0, 0, 0, kNoSecond};

struct Token {
  std::string_view text;
  size_t field;
};

constexpr std::array<Token, 15> kTokens{{{"YYYY", 0},
                                         {"yyyy", 0},
                                         {"%Y", 0},
                                         {"MM", 1},
                                         {"%m", 1},
                                         {"DD", 2},
                                         {"dd", 2},
                                         {"%d", 2},
                                         {"hh", 3},
                                         {"HH", 3},
                                         {"%H", 3},
                                         {"mm", 4},
                                         {"%M", 4},
                                         {"ss", 5},
                                         {"%S", 5}}};

std::optional<size_t> take_token(std::string_view& pattern) {
  for (const Token& token : kTokens) {
    if (pattern.starts_with(token.text)) {
      pattern.remove_prefix(token.text.size());
      return token.field;
    }
  }
  return std::nullopt;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool take_digits(std::string_view& text, size_t fewest, size_t most, int& number) {
  size_t count = 0;
  for (number = 0; count < most && count < text.size() && is_digit(text[count]); ++count) {
    number = (number * 10) + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= fewest;
}

bool take_by_pattern(std::string_view& text, std::string_view pattern, Fields& fields) {
  while (!pattern.empty()) {
    if (const auto field = take_token(pattern)) {
      if (!take_digits(text, *field == 0 ? 4 : 1, *field == 0 ? 4 : 2, fields.at(*field))) return false;
    } else if (take(text, pattern.front())) {
      pattern.remove_prefix(1);
    } else {
      return false;
    }
  }
  return true;
}

bool take_date(std::string_view& text, Fields& fields) {
  size_t digits = 0;
  while (digits < text.size() && is_digit(text[digits])) ++digits;
  if (digits == 8 || digits == 14) {
    return take_digits(text, 4, 4, fields[0]) && take_digits(text, 2, 2, fields[1]) &&
           take_digits(text, 2, 2, fields[2]);
  }
  if (digits <= 2) return take_by_pattern(text, "DD.MM.YYYY", fields);
  if (digits != 4 || text.size() < 5) return false;
  const char mark = text[4];
  return (mark == '-' || mark == '/' || mark == '.') && take_digits(text, 4, 4, fields[0]) && take(text, mark) &&
         take_digits(text, 1, 2, fields[1]) && take(text, mark) && take_digits(text, 1, 2, fields[2]);
}

bool take_clock(std::string_view& text, Fields& fields) {
  if (!take_digits(text, 1, 2, fields[3])) return false;
  if (!take(text, ':')) return take_digits(text, 2, 2, fields[4]) && take_digits(text, 2, 2, fields[5]);
  return take_digits(text, 2, 2, fields[4]) && (!take(text, ':') || take_digits(text, 2, 2, fields[5]));
}

/// Takes the fraction of a second, if any, and returns the time of day.
std::optional<int64_t> finish_clock(std::string_view& text, const Fields& fields) {
  int64_t nanos = ((fields[3] * int64_t{3600}) + (fields[4] * int64_t{60}) + std::max(fields[5], 0)) * kNanosPerSecond;
  if (take(text, '.') || take(text, ',')) {
    if (text.empty() || !is_digit(text.front())) return std::nullopt;
    for (int64_t unit = kNanosPerSecond / 10; !text.empty() && is_digit(text.front()); unit /= 10) {
      if ((unit == 0 || fields[5] == kNoSecond) && text.front() != '0') return std::nullopt;
      nanos += unit * (text.front() - '0');
      text.remove_prefix(1);
    }
  }
  if (fields[4] > 59 || fields[5] > 59 || nanos > kNanosPerDay) return std::nullopt;
  return nanos;
}

bool read_zone(std::string_view text, std::optional<int>& offset) {
  text = trim(text);
  if (text.empty()) return true;
  if (text == "Z" || text == "z" || text == "UTC") {
    offset = 0;
    return true;
  }
  const int sign = text.front() == '-' ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  if (!(take(text, '+') || take(text, '-')) || !take_digits(text, 2, 2, hours)) return false;
  if ((take(text, ':') || !text.empty()) && !take_digits(text, 2, 2, minutes)) return false;
  offset = sign * ((hours * 3600) + (minutes * 60));
  return text.empty() && hours < 24 && minutes < 60;
}

void append_digits(std::string& out, int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  out.append(width - std::min(width, digits.size()), '0').append(digits);
}

constexpr int64_t kDaysIn400Years = 146'097;

/// The calendar repeats every 400 years, which keeps any day inside the range of std::chrono::year.
std::array<int64_t, 3> civil_date(int64_t days) {
  const int64_t cycles = floor_divide(days, kDaysIn400Years);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days - (cycles * kDaysIn400Years)))};
  return {static_cast<int>(date.year()) + (cycles * 400), static_cast<unsigned>(date.month()),
          static_cast<unsigned>(date.day())};
}

/// Whether the pattern would have day and month the other way round than the usual spelling that `text` is in.
bool contradicts(std::string_view pattern, std::string_view text) {
  constexpr int64_t november_22_1999 = 10'917;
  const std::string sample = format_moment(november_22_1999 * kDay, pattern);
  const bool day_first = sample.find("22") < sample.find("11");
  return all_digits(text.substr(0, 4)) ? day_first && sample.find("1999") < sample.find("22") : !day_first;
}

}  // namespace

std::optional<Moment> parse_moment(std::string_view text, std::string_view pattern) {
  if (text == "0") return Moment{.initial = true};
  Fields fields = kNoFields;
  const std::string_view whole = text;
  if (pattern.empty() ? !take_date(text, fields) : !take_by_pattern(text, pattern, fields)) {
    const auto usual = pattern.empty() ? std::nullopt : parse_moment(whole);
    return usual && (usual->initial || !contradicts(pattern, whole)) ? usual : std::nullopt;
  }
  const bool marked = text.size() > 1 && (text[0] == 'T' || text[0] == 't' || text[0] == ' ') && is_digit(text[1]);
  text.remove_prefix(marked ? 1 : 0);
  if (!text.empty() && is_digit(text.front()) && !take_clock(text, fields)) return std::nullopt;
  Moment moment;
  const auto nanos = finish_clock(text, fields);
  if (!nanos || !read_zone(text, moment.offset)) return std::nullopt;
  if (fields[0] == 0 && fields[1] == 0 && fields[2] == 0) return Moment{.initial = true};
  const std::chrono::year_month_day date{std::chrono::year(fields[0]), std::chrono::month(fields[1]),
                                         std::chrono::day(fields[2])};
  if (!date.ok()) return std::nullopt;
  moment.days = std::chrono::sys_days(date).time_since_epoch().count();
  moment.nanos = *nanos;
  return moment;
}

std::optional<int64_t> year_of(std::string_view canonical) {
  const size_t end = canonical.find('-', 1);
  return end >= 4 && end <= 10 ? parse_integer(canonical.substr(0, end)) : std::nullopt;
}

std::optional<Moment> parse_canonical_moment(std::string_view text) {
  const auto year = year_of(text);
  if (!year) return std::nullopt;
  if (text.find('-') == 4) return parse_moment(text);
  const int64_t cycles = floor_divide(*year - 2000, 400);
  auto moment = parse_moment(cat(*year - (cycles * 400), text.substr(text.find('-', 1))));
  if (moment) moment->days += cycles * kDaysIn400Years;
  return moment;
}

std::optional<int64_t> parse_time_of_day(std::string_view text) {
  Fields fields = kNoFields;
  if (!take_clock(text, fields)) return std::nullopt;
  const auto nanos = finish_clock(text, fields);
  return text.empty() ? nanos : std::nullopt;
}

bool is_date_pattern(std::string_view pattern) {
  Fields seen{};
  while (!pattern.empty()) {
    if (const auto field = take_token(pattern)) {
      ++seen.at(*field);
    } else if (pattern.front() == '%') {
      return false;
    } else {
      pattern.remove_prefix(1);
    }
  }
  // In HH:MM the month stands where minutes are meant.
  return seen[0] > 0 && seen[1] > 0 && seen[2] > 0 && (seen[1] == 1 || seen[3] == 0);
}

void append_date(std::string& out, int64_t days) {
  const auto [year, month, day] = civil_date(days);
  if (year < 0) out += '-';
  append_digits(out, std::abs(year), 4);
  append_digits(out += '-', month, 2);
  append_digits(out += '-', day, 2);
}

void append_time_of_day(std::string& out, int64_t nanos) {
  const int64_t seconds = nanos / kNanosPerSecond;
  append_digits(out, seconds / 3600, 2);
  append_digits(out += ':', seconds / 60 % 60, 2);
  append_digits(out += ':', seconds % 60, 2);
  if (nanos % kNanosPerSecond == 0) return;
  append_digits(out += '.', nanos % kNanosPerSecond, 9);
  while (out.back() == '0') out.pop_back();
}

void append_timestamp(std::string& out, int64_t days, int64_t nanos) {
  const int64_t more_days = floor_divide(nanos, kNanosPerDay);
  append_date(out, days + more_days);
  append_time_of_day(out += 'T', nanos - (more_days * kNanosPerDay));
}

std::string timestamp_text(Micros instant) {
  std::string out;
  append_timestamp(out, instant / kDay, instant % kDay * 1000);
  return out;
}

std::string format_moment(Micros instant, std::string_view pattern) {
  const int64_t days = floor_divide(instant, kDay);
  const int64_t seconds = (instant - (days * kDay)) / kSecond;
  const auto [year, month, day] = civil_date(days);
  const std::array fields{year, month, day, seconds / 3600, seconds / 60 % 60, seconds % 60};
  std::string out;
  while (!pattern.empty()) {
    if (const auto field = take_token(pattern)) {
      append_digits(out, fields.at(*field), *field == 0 ? 4 : 2);
    } else {
      out += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace anydelta
