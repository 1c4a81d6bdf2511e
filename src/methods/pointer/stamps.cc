#include "methods/pointer/stamps.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "rows/calendar.h"

namespace anydelta {
namespace {

using Test = Predicate::Test;

const std::chrono::time_zone& zone_of(const void* zone) { return *static_cast<const std::chrono::time_zone*>(zone); }

bool is_sortable(std::string_view text) {
  return text == "0" || (text.size() >= 8 && all_digits(text.substr(0, 8))) ||
         (text.size() >= 10 && text[4] == '-' && text[7] == '-' && is_digit(text[9]));
}

/// A blank sorts below the digits, and so does the dash of ISO 8601, which a `format` does not expect.
bool is_selectable(std::string_view text, bool has_format) {
  if (text.size() < 8 || !all_digits(text.substr(0, 8))) return !has_format && is_digit(text.front());
  return has_format || trim(text.substr(8)).empty() || text[8] >= '0';
}

/// Each column's own condition is a union of ranges, which an index serves. They are closed above any stamp, because
/// a planner with no histogram takes an open range for a good part of the table.
Predicate moment_from(const Column& column, Micros instant, Micros reading, const std::string& format) {
  const auto compare = [&](Test test, std::string value) {
    return Predicate::compare(column.name, test, std::move(value));
  };
  const auto between = [&](std::string low, std::string high) {
    return Predicate::combine(Test::all,
                              {compare(Test::at_least, std::move(low)), compare(Test::at_most, std::move(high))});
  };
  if (column.type.kind == Kind::date) return compare(Test::at_least, format_moment(reading, "YYYY-MM-DD"));
  if (column.type.kind == Kind::timestamp) {
    return compare(Test::at_least, format_moment(column.type.zoned ? instant : reading, "YYYY-MM-DDThh:mm:ss"));
  }
  // 24:00:00 belongs to the day before.
  const Micros early = reading - kSecond;
  const std::string day = format_moment(early, "YYYYMMDD");
  const std::string stamp = format_moment(early, "YYYYMMDDhhmmss");
  if (!format.empty()) {
    // Only unbroken digits with the year first are sure to sort by time. Other text is all read, and sifted here.
    if (!format_moment(early, format).starts_with(day) || !format_moment(40 * kDay, format).starts_with("19700210"))
      return {};
    return compare(Test::at_least, day);
  }
  std::vector<Predicate> numbers{between(stamp, "100000000000000"), between(day, "99991231")};
  if (column.type.is_number()) return Predicate::combine(Test::any, std::move(numbers));
  // Text may be SAP's digits or ISO 8601. The latter is widened for stamps that carry an offset of their own.
  const std::string iso = format_moment(std::min(early, instant - (14 * kHour)), "YYYY-MM-DD");
  if (column.digits_are_numbers) {
    numbers.push_back(between(iso, "A"));
    return Predicate::combine(Test::any, std::move(numbers));
  }
  // Later years in ISO sort after the digits; this year's need a range of their own.
  return Predicate::combine(
      Test::any, {between(stamp, "A"), compare(Test::in, day), between(iso, format_moment(early, "YYYY-13"))});
}

}  // namespace

Names PointerSettings::columns() const {
  Names names;
  for (const StampField& field : fields) {
    names.push_back(field.column);
    if (!field.time_column.empty()) names.push_back(field.time_column);
  }
  return names;
}

Zone::Zone(const std::string& name) {
  if (name.empty() || lower(name) == "utc") return;
  try {
    zone_ = std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw_usage("the time zone ", shown(name), R"( is unknown. Use an IANA name such as "Europe/Berlin")");
  }
}

Micros Zone::offset_at(Micros instant) const {
  if (zone_ == nullptr) return 0;
  const std::chrono::sys_seconds second{std::chrono::seconds(floor_divide(instant, kSecond))};
  return zone_of(zone_).get_info(second).offset.count() * kSecond;
}

StampRange Zone::to_utc(Micros wall_clock) {
  if (zone_ == nullptr) return {.earliest = wall_clock, .latest = wall_clock};
  if (wall_clock < known_.earliest || wall_clock > known_.latest) {
    const auto info =
        zone_of(zone_).get_info(std::chrono::local_seconds(std::chrono::seconds(floor_divide(wall_clock, kSecond))));
    known_offset_ = info.first.offset.count() * kSecond;
    known_ = {.earliest = 1, .latest = 0};
    if (info.result != std::chrono::local_info::unique) {
      const Micros other = info.second.offset.count() * kSecond;
      return {.earliest = wall_clock - std::max(known_offset_, other),
              .latest = wall_clock - std::min(known_offset_, other)};
    }
    const auto micros = [](std::chrono::sys_seconds time) {
      constexpr int64_t far = 400'000'000'000;
      return std::clamp<int64_t>(time.time_since_epoch().count(), -far, far) * kSecond;
    };
    known_ = {.earliest = micros(info.first.begin) + kDay, .latest = micros(info.first.end) - kDay};
  }
  return {.earliest = wall_clock - known_offset_, .latest = wall_clock - known_offset_};
}

Micros Zone::earliest_reading(Micros instant) const {
  return instant + std::min({offset_at(instant - (3 * kHour)), offset_at(instant), offset_at(instant + (3 * kHour))});
}

StampReader::StampReader(const PointerSettings& settings, const Header& header, bool sortable_only)
    : settings_(&settings), header_(&header), sortable_only_(sortable_only), zone_(settings.timezone) {
  for (const StampField& field : settings.fields) {
    fields_.push_back({.column = require_column(header.columns, field.column, "`fields`")});
    if (!field.time_column.empty())
      fields_.back().time_column = require_column(header.columns, field.time_column, "`fields`");
  }
}

void StampReader::fail_value(size_t column, std::string_view value) const {
  throw_fault(
      "column ", shown(header_->columns[column].name), ": ", shown(value),
      settings_->axis == Axis::counter
          ? " is not a whole number of at most 18 digits, which a counter must be"
          : R"( is no stamp in SAP's digits or ISO 8601. Correct it, or set `format` in `delta`, such as "DD.MM.YYYY hh:mm:ss")");
}

const std::vector<StampRange>& StampReader::read(Cells cells) {
  stamps_.clear();
  for (const Field& field : fields_) {
    const std::string_view value = trim(cells[field.column].value_or(""));
    if (value.empty() || value == "-infinity") continue;
    if (value == "infinity" && settings_->axis != Axis::counter) {
      stamps_.push_back({.earliest = INT64_MAX, .latest = INT64_MAX});
    } else if (settings_->axis == Axis::counter) {
      std::string number;
      const auto count = append_number(number, value, header_->format.number) ? parse_integer(number) : std::nullopt;
      if (!count || *count > INT64_MAX / 4 || *count < INT64_MIN / 4) fail_value(field.column, value);
      stamps_.push_back({.earliest = *count, .latest = *count});
    } else if (const auto stamp = read_moment(field, value, cells)) {
      stamps_.push_back(*stamp);
      if (header_->columns[field.column].type.kind == Kind::text &&
          !is_selectable(cells[field.column].value_or(""), !settings_->format.empty()))
        all_are_selectable_ = false;
    }
  }
  return stamps_;
}

std::optional<StampRange> StampReader::read_moment(const Field& field, std::string_view value, Cells cells) {
  const Type& type = header_->columns[field.column].type;
  const bool spelled = type.kind != Kind::date && type.kind != Kind::timestamp;
  const std::string& pattern = settings_->format.empty() ? header_->format.date_pattern : settings_->format;
  if (!spelled && value.find('-') != 4) {
    // Like the infinities, a year that has not four digits lies before or after every pointer.
    return value.starts_with('-') ? std::nullopt
                                  : std::optional(StampRange{.earliest = INT64_MAX, .latest = INT64_MAX});
  }
  auto moment = parse_moment(value, spelled ? pattern : "");
  if (!moment || (sortable_only_ && spelled && settings_->format.empty() && !moment->initial && !is_sortable(value))) {
    fail_value(field.column, value);
  }
  if (moment->initial) return std::nullopt;
  if (type.zoned) moment->offset = 0;
  bool whole_day = moment->nanos == 0 && value.size() <= std::string_view("2025-03-01").size();
  if (field.time_column) {
    std::string time(trim(cells[*field.time_column].value_or("")));
    if (all_digits(time) && time.size() < 6) time.insert(0, 6 - time.size(), '0');
    const auto nanos = parse_time_of_day(time);
    if (!nanos && !time.empty()) fail_value(*field.time_column, time);
    moment->nanos = nanos.value_or(0);
    // SAP cannot tell midnight from a time that was never filled in.
    whole_day = moment->nanos == 0;
  }
  const Micros at = moment->micros();
  if (settings_->axis == Axis::day) {
    const int64_t day = floor_divide(moment->offset ? at + zone_.offset_at(at) : at, kDay);
    return StampRange{.earliest = moment->nanos == kNanosPerDay ? day - 1 : day, .latest = day};
  }
  const Micros until = whole_day ? at + kDay - 1 : at;
  if (moment->offset) return StampRange{.earliest = at, .latest = until};
  return StampRange{.earliest = zone_.to_utc(at).earliest, .latest = zone_.to_utc(until).latest};
}

Predicate stamps_from(int64_t lower, const PointerSettings& settings, const Schema& columns, size_t counter_width) {
  Zone zone(settings.timezone);
  std::vector<Predicate> choices;
  for (const StampField& field : settings.fields) {
    const Column& column = columns[require_column(columns, field.column, "`fields`")];
    if (settings.axis == Axis::counter) {
      std::string bound = cat(lower);
      if (!column.type.is_number()) {
        // As text, "9" is above "10": only padded numbers can be selected by order.
        if (lower < 0 || bound.size() >= counter_width) return {};
        bound.insert(0, counter_width - bound.size(), '0');
      }
      choices.push_back(Predicate::compare(column.name, Test::at_least, bound));
      continue;
    }
    const bool by_day = settings.axis == Axis::day;
    const Micros instant = by_day ? zone.to_utc(lower * kDay).earliest : lower;
    Micros reading = by_day ? lower * kDay : zone.earliest_reading(lower);
    if (!field.time_column.empty()) reading = floor_divide(reading - kSecond, kDay) * kDay;
    choices.push_back(moment_from(column, field.time_column.empty() ? instant : reading, reading, settings.format));
    if (choices.back().is_trivial()) return {};
  }
  return Predicate::combine(Test::any, std::move(choices));
}

}  // namespace anydelta
