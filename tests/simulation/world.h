#pragma once

#include "base/clock.h"
#include "dice.h"
#include "rows.h"

namespace simulation {

/// A source that people keep editing, as a file or a SQLite table, and a project that reads it.
class World {
 public:
  /// The project lies in `home`, and all that can fail in `home`/disk.
  World(std::string home, Dice& dice);

  /// Lets time pass, and edits rows and now and then columns. Some edits commit late.
  void move_on();

  const std::string& method() const { return method_; }
  bool has_pointer() const { return method_ == "timestamp" || method_ == "day" || method_ == "counter"; }
  const Bag& rows() const { return rows_; }
  /// For the method changes: the rows once this file is applied. Null for another name.
  const Bag* rows_after(const std::string& file) const { return files_.contains(file) ? &files_.at(file) : nullptr; }
  anydelta::Micros now() const { return now_; }
  const std::string& toml() const { return toml_; }

 private:
  Record new_row();
  void edit_row();
  void edit_columns();
  void log(char operation, const Record& row);
  void publish();
  std::string line(const Record& row) const;

  std::string home_;
  Dice& dice_;
  std::string method_;
  bool in_database_;
  bool keyed_;
  std::string toml_;
  Names columns_{"id", "grp", "amount", "at", "n"};
  Bag rows_;
  anydelta::Micros now_ = 20'000 * anydelta::kDay;
  int64_t counter_ = 1000;
  int added_columns_ = 0;
  /// Since the last `publish`: SQL, or the lines of a file of changes.
  std::string pending_;
  std::map<std::string, Bag> files_;
};

}  // namespace simulation
