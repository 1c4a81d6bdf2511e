#pragma once

#include <map>
#include <set>
#include <stdexcept>

#include "base/sqlite.h"
#include "rows/row.h"

// The plain model's rows.
namespace simulation {

using anydelta::cat;
using anydelta::Names;

/// By column. An empty or NULL cell is left out, so a row stays itself when columns come and go.
using Record = std::map<std::string, std::string>;
using Bag = std::multiset<Record>;

/// A promise is broken.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) throw Violation(cat(parts...));
}

inline std::string cell(const Record& row, const std::string& column) {
  return row.contains(column) ? row.at(column) : "";
}

/// Puts a cell into the row as the model has it: `email` under its first name, and a price by its value.
void put(Record& row, const std::string& column, std::string_view value);
Record record_of(anydelta::Cells cells, const anydelta::Schema& columns);
/// "2.50" and "02.5" give "2.5".
std::string plain_number(std::string number);
Bag without(const Bag& rows, const Names& columns);
std::string describe(const Bag& rows);
void require_equal(const Bag& found, const Bag& expected, std::string_view what);
/// Removes one copy, which must be there.
void take(Bag& rows, const Record& row, std::string_view what);
std::vector<Record> select(const anydelta::Sqlite& database, const std::string& sql);

}  // namespace simulation
