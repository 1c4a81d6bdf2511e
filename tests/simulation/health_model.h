#pragma once

#include "engine/run.h"

namespace simulation {

/// Knows whether a feed's last attempt was green, and holds the feed's health to that.
class HealthModel {
 public:
  HealthModel(const anydelta::Project& project, std::string feed) : project_(project), feed_(std::move(feed)) {}

  /// Each gets the attempt's file in the store, which is empty if that never got its name.
  void note_death(const std::string& file);
  void note_outcome(const anydelta::FeedOutcome& outcome, const std::string& file);
  void note_power_cut();

  /// Call after each command. `is_clean` if it was a run and a delivery that met nothing in their way.
  void check(bool is_clean) const;

 private:
  const anydelta::Project& project_;
  std::string feed_;
  /// The file of a run that failed, until a later one makes up for it.
  std::string failed_;
};

}  // namespace simulation
