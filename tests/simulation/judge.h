#pragma once

#include "engine/run.h"
#include "erasure_model.h"
#include "world.h"

namespace simulation {

/// Holds the store and the targets to the five promises. It reads them, and asks the engine for no verdict.
class Judge {
 public:
  Judge(const anydelta::Project& project, const World& world) : project_(project), world_(world) {}

  /// What a process reported that lived to do so. No later fault may take it back.
  void hear(const anydelta::FeedOutcome& outcome);
  /// A rebuild that is interrupted may leave a directory empty until the next delivery.
  void expect_rebuild() { acknowledged_by_target_.erase("directory"); }
  /// Tells what a repair's `--where` means.
  void learn(const Condition& repair) { repairs_[repair.text] = repair; }
  ErasureModel& erasures() { return erasures_; }
  /// Call after each command, before the source moves on.
  void inspect();

  /// Call once the feed g has read all that there is.
  void check_follower_has_caught_up() const;

  int64_t active_request() const { return active_; }
  const Bag& image() const { return images_.at(active_); }

 private:
  void check_request(const anydelta::Request& request, const Bag& image) const;
  void check_repair(const anydelta::Request& request, const Bag& image, const Truth& truth) const;
  void check_follower(const anydelta::FeedView& leader);
  void check_target(const anydelta::FeedView& view, const anydelta::TargetSettings& target) const;

  const anydelta::Project& project_;
  const World& world_;
  ErasureModel erasures_{project_};
  int64_t active_ = 0;
  /// By request.
  std::map<int64_t, Bag> images_{{0, {}}};
  /// By UUID: the source while the request read it.
  std::map<std::string, Truth> truths_;
  std::map<std::string, Condition> repairs_;
  /// By UUID: the settings of g while the request ran.
  std::map<std::string, Follower> followers_;
  /// The UUIDs of the green requests that were full because the clock had gone back.
  std::set<std::string> full_for_clock_;
  int64_t acknowledged_ = 0;
  std::map<std::string, int64_t> acknowledged_by_target_;
};

}  // namespace simulation
