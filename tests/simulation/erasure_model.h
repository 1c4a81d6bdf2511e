#pragma once

#include <set>
#include <string>

#include "config/project.h"
#include "rows.h"

namespace simulation {

/// Which ids were to be erased, and what must be gone once the store says that it is done.
class ErasureModel {
 public:
  explicit ErasureModel(const anydelta::Project& project) : project_(project) {}

  /// Call before each `erase`; with no ids for all keys.
  void expect(std::set<std::string> ids);
  /// Call after each command.
  void check(const anydelta::FeedView& view);
  /// Whether the next delivery may load a directory afresh, as it does to finish an erasure of all keys.
  bool may_reload() const { return may_reload_; }
  /// The rows of a state that an erasure may have changed, less those of erased ids.
  Bag spared(Bag rows, int64_t request) const;
  bool spares_nothing_of(int64_t request) const { return request >= through_; }

 private:
  void check_store(const anydelta::FeedView& view, const std::set<std::string>& ids) const;

  const anydelta::Project& project_;
  std::set<std::string> asked_;
  /// By the erasure's number, less one.
  std::vector<std::set<std::string>> recorded_;
  std::set<std::string> ever_erased_;
  int64_t through_ = 0;
  bool may_reload_ = false;
  /// The last command has recorded an erasure.
  bool is_fresh_ = false;
};

}  // namespace simulation
