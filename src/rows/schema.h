#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace anydelta {

/// Stores hold these numbers: add at the end only.
enum class Kind : uint8_t { text, integer, decimal, real, boolean, date, time, timestamp, binary, json };

struct Type {
  Kind kind = Kind::text;
  /// A decimal's digits; 0 for a decimal with any number of digits on either side of the point.
  int precision = 0;
  /// Digits after the point, of a decimal, time or timestamp.
  int scale = 0;
  /// A timestamp that is an instant, held in UTC, and not a wall-clock reading.
  bool zoned = false;

  bool operator==(const Type&) const = default;
  bool is_exact_number() const { return kind == Kind::integer || kind == Kind::decimal; }
  bool is_number() const { return is_exact_number() || kind == Kind::real; }
};

constexpr int kMaxPrecision = 76;
constexpr size_t kMaxColumns = 10'000;

/// Reads a name from `types`, such as "decimal(15,2)". Throws a usage error that lists the known names.
Type parse_type(std::string_view name);
std::string type_name(const Type& type);
/// The narrowest type that holds every value of both, with each value's canonical text unchanged.
std::optional<Type> widest(const Type& a, const Type& b);

/// A column's type in the words of the database that it comes from.
struct NativeType {
  /// Empty if that is not known.
  std::string product;
  /// Such as "uuid[]". Empty if the feed has converted the values.
  std::string declaration;
  /// For a type that a user has made: what tells it from another of the same name.
  std::string definition;

  bool operator==(const NativeType&) const = default;
};

struct Column {
  std::string name;
  Type type;
  /// What the column holds in a row that lacks it: empty text if set, else NULL.
  bool blank_is_text = false;
  /// It holds only NULL and has no type of its own, so it passes for text until a source gives it one.
  bool untyped = false;
  /// The source holds some other type and only spells it as text, so it would compare the values differently.
  bool spelled_out = false;
  /// The database can neither compare nor group the values, as with a CLOB.
  bool large_object = false;
  /// The source holds text that is all digits as a number, which sorts below all other text, as SQLite does.
  bool digits_are_numbers = false;
  /// The database holds less than `type` says: a float in four bytes, or only so many digits of a second's fraction.
  bool single_precision = false;
  std::optional<int> fraction_digits;
  /// Layouts and descriptions of a source have it, and the headers of results need not.
  NativeType native;
  /// Of a feed's column: the other names that it has had, oldest first.
  Names former_names;
  /// Of a feed's column: empty, or a mark that is equal exactly for masks that make the same of a value.
  std::string mask;

  bool operator==(const Column&) const = default;
  void rename(std::string to);
  /// Whether its values are values of that type too, with the same canonical text.
  bool widens_to(const Type& wider) const { return untyped || widest(type, wider) == wider; }
};

using Schema = std::vector<Column>;

/// Columns in which a source lets no two rows agree.
struct UniqueKey {
  Names columns;
  /// Rows with a NULL in them may agree all the same.
  bool allows_null = false;
};

/// Column names match whatever their letter case or padding; this is the form in which they compare.
std::string fold_name(std::string_view name);
std::optional<size_t> find_column(const Schema& schema, std::string_view name);
/// Where the named columns stand, each once. Names that match none are passed over.
std::vector<size_t> indices_of(const Names& names, const Schema& columns);
/// Also finds a column by a former name. Throws a message that starts with `who`, such as "key", and names the nearest.
size_t require_column(const Schema& schema, std::string_view name, std::string_view who);
bool lists_column(const Names& names, std::string_view name);
Names column_names(const Schema& schema);
void check_column_count(size_t count, std::string_view origin);
/// Refuses names that would match each other.
void check_distinct_names(const Schema& schema, std::string_view origin);
/// Both of these.
void check_column_names(const Schema& schema, std::string_view origin);

}  // namespace anydelta
