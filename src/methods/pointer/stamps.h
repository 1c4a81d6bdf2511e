#pragma once

#include "methods/read.h"

// A stamp is a number on the method's axis: UTC microseconds for `timestamp`, days of the source's calendar for `day`,
// and the counter itself for `counter`.
namespace anydelta {

/// The numbers are those of `MethodMeaning`.
enum class Axis : uint8_t { timestamp = 1, day = 2, counter = 3 };

/// A stamp in one column, or a date and a time of day in two.
struct StampField {
  std::string column;
  std::string time_column;
};

struct PointerSettings {
  Axis axis = Axis::timestamp;
  std::vector<StampField> fields;
  std::string format;
  std::string timezone;
  /// In steps on the axis.
  int64_t safety_lower = 0;
  std::optional<int64_t> safety_upper;
  bool reconciles = false;
  /// The source is read piece by piece, each as of a moment of its own.
  bool reads_in_pieces = false;

  /// All that `fields` names.
  Names columns() const;
};

/// The settings must outlive the read.
std::unique_ptr<Read> read_by_pointer(const PointerSettings& settings);

/// All that a stamp may mean. A date with no time covers its day, and an hour that daylight saving repeats, both.
struct StampRange {
  int64_t earliest;
  int64_t latest;
};

/// A named time zone. Not to be shared between threads, as it remembers its last answer.
class Zone {
 public:
  /// Empty for UTC. Throws a usage error for an unknown name.
  explicit Zone(const std::string& name);

  Micros offset_at(Micros instant) const;
  StampRange to_utc(Micros wall_clock);
  /// The earliest wall-clock reading that `instant` or any later one can have.
  Micros earliest_reading(Micros instant) const;

 private:
  const void* zone_ = nullptr;
  /// Readings in this range all have `known_offset_`.
  StampRange known_{.earliest = 1, .latest = 0};
  Micros known_offset_ = 0;
};

/// Reads the stamps of rows that have the given columns.
class StampReader {
 public:
  /// With `sortable_only`, text that a database could not select by order is an error, unless `format` is set.
  StampReader(const PointerSettings& settings, const Header& header, bool sortable_only);

  /// One for each field that is not blank. Throws, without a place, on a value that is no stamp.
  const std::vector<StampRange>& read(Cells cells);
  /// Whether `stamps_from` would find each text that has been read, by its order.
  bool all_are_selectable() const { return all_are_selectable_; }

 private:
  struct Field {
    size_t column;
    std::optional<size_t> time_column;
  };

  std::optional<StampRange> read_moment(const Field& field, std::string_view value, Cells cells);
  [[noreturn]] void fail_value(size_t column, std::string_view value) const;

  const PointerSettings* settings_;
  const Header* header_;
  bool sortable_only_;
  bool all_are_selectable_ = true;
  Zone zone_;
  std::vector<Field> fields_;
  std::vector<StampRange> stamps_;
};

/// A condition on the source's columns that holds for every row with a stamp at or after `lower`, built so that each
/// field can use its own index. `counter_width` is the width to which a text counter is padded, or 0.
Predicate stamps_from(int64_t lower, const PointerSettings& settings, const Schema& columns, size_t counter_width);

}  // namespace anydelta
