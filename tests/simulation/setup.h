#pragma once

#include <functional>

#include "dice.h"
#include "rows.h"

namespace simulation {

/// A `where`, and what it means.
struct Condition {
  std::string text;
  std::function<bool(const Record&)> holds = [](const Record&) { return true; };
};

/// One that tests only columns which every feed keeps and compares.
Condition draw_condition(Dice& dice);

/// The project file as a seed draws it and later edits it, and what it makes of a source's rows.
struct Setup {
  explicit Setup(Dice& dice);

  /// Changes one setting, as a user might between two runs.
  void edit(Dice& dice);
  std::string toml() const;

  bool has_pointer() const { return method == "timestamp" || method == "day" || method == "counter"; }
  bool is_stamped() const { return keyed && method != "changes"; }
  /// What a full read must put into the image.
  Bag feed_rows(const Bag& source) const;

  std::string method;
  bool in_database;
  bool keyed;
  /// The source has rows of a second client, with the same ids. `where` leaves them out.
  bool has_two_clients;
  /// "first" or "last" if the source repeats keys.
  std::string on_duplicate;
  bool key_has_client = false;
  Condition where;
  Names ignore;
  Names exclude;
  std::string keep;
  bool keep_inbound;
  /// Each is named after its mode.
  Names targets;

 private:
  void draw_where(Dice& dice);
  void draw_columns(Dice& dice);
  void add_target(Dice& dice);
};

}  // namespace simulation
