#include "rows.h"

#include <sqlite3.h>

namespace simulation {

Record record_of(anydelta::Cells cells, const anydelta::Schema& columns) {
  Record row;
  for (size_t i = 0; i < cells.size(); ++i) put(row, columns[i].name, cells[i].value_or(""));
  return row;
}

std::string plain_number(std::string number) {
  if (number.find('.') != std::string::npos) number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number.size() > 1 && number.starts_with('0') && number[1] != '.' ? number.substr(1) : number;
}

void put(Record& row, const std::string& column, std::string_view value) {
  if (value.empty()) return;
  row[column == "email" ? "mail" : column] = column == "price" ? plain_number(std::string(value)) : value;
}

Bag without(const Bag& rows, const Names& columns) {
  Bag narrower;
  for (Record row : rows) {
    for (const std::string& column : columns) row.erase(column);
    narrower.insert(row);
  }
  return narrower;
}

std::string describe(const Bag& rows) {
  std::string text;
  for (const Record& row : rows) {
    text += "\n   ";
    for (const auto& [column, value] : row) text += cat(' ', column, '=', value);
  }
  return text;
}

void require_equal(const Bag& found, const Bag& expected, std::string_view what) {
  if (found != expected) throw Violation(cat(what, "\n  found:", describe(found), "\n  expected:", describe(expected)));
}

void take(Bag& rows, const Record& row, std::string_view what) {
  const auto found = rows.find(row);
  if (found == rows.end()) throw Violation(cat(what, describe({row}), "\n  among:", describe(rows)));
  rows.erase(found);
}

std::vector<Record> select(const anydelta::Sqlite& database, const std::string& sql) {
  std::vector<Record> rows;
  for (auto statement = database.prepare(sql); statement.step();) {
    Record& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i)
      put(row, sqlite3_column_name(statement.handle(), i), statement.bytes(i));
  }
  return rows;
}

}  // namespace simulation
