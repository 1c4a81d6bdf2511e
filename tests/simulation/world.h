#pragma once

#include "base/clock.h"
#include "setup.h"

namespace simulation {

/// What a read that happens now must find.
struct Truth {
  Bag rows;
  Names ignored;
  /// The ids whose delete the method cannot see.
  std::set<std::string> unseen_deletes;
};

/// A source that people keep editing, as a file or a SQLite table, and a project that reads it.
class World {
 public:
  /// The project lies in `home`, and all that can fail in `home`/disk.
  World(std::string home, Dice& dice);

  /// Lets time pass, and edits rows and now and then columns. Some edits commit late.
  void move_on();
  void edit_settings();

  const Setup& setup() const { return setup_; }
  Truth truth() const;
  /// For the method changes: the feed's rows once this file is applied. Null for another name.
  const Bag* rows_after(const std::string& file) const { return files_.contains(file) ? &files_.at(file) : nullptr; }
  anydelta::Micros now() const { return now_; }

 private:
  void write_settings();
  Record new_row();
  void edit_row();
  void edit_columns();
  void log(char operation, const Record& old, const Record& row);
  void publish();
  void write_export();
  std::string line(const Record& row) const;

  std::string home_;
  Dice& dice_;
  Setup setup_;
  /// A file of changes tells nothing about rows that it lacks, and a pointer on a file notices a lost column one run
  /// late. A keyless table's triggers name every column.
  bool may_drop_columns_ = true;
  Names columns_{"id", "client", "grp", "at", "amount", "n", "note"};
  size_t first_added_column_ = columns_.size();
  Bag rows_;
  anydelta::Micros now_ = 20'000 * anydelta::kDay;
  int64_t counter_ = 1000;
  int added_columns_ = 0;
  /// The ids of rows that were ever deleted, and of those that ever changed their client.
  std::set<std::string> deleted_;
  std::set<std::string> moved_;
  /// Since the last `publish`: SQL, or the lines of a file of changes.
  std::string pending_;
  std::map<std::string, Bag> files_;
};

}  // namespace simulation
