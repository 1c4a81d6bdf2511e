#pragma once

#include "config/project.h"

namespace anydelta {

/// The triggers of a feed that uses the method change_table.
struct TriggerStatus {
  std::string table;
  /// Empty if they are in place.
  std::string flaw;
  /// Entries that wait for the next run.
  int64_t pending = 0;
};

/// Each of these refuses a feed that needs no triggers.
TriggerStatus trigger_status(const FeedSettings& feed);
/// Leaves triggers that are in place alone, with their entries.
void install_triggers(const FeedSettings& feed);
void remove_triggers(const FeedSettings& feed);
/// A script for a DBA. `product` is empty for the source's own, or else one such as "hana".
std::string trigger_script(const FeedSettings& feed, const std::string& product);

}  // namespace anydelta
