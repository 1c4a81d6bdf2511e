#pragma once

#include "config/project.h"

namespace anydelta {

/// The verdict on one part of a project.
struct Finding {
  /// "store", "connection", "feed" or "target".
  std::string kind;
  std::string name;
  /// What was found, or could not be tried.
  Names notes;
  /// Empty if all is well.
  std::string error;
  Exit exit = Exit::done;
};

/// Tries the store, and the named feeds, or all, with their connections and targets. Nothing changes anywhere: rights
/// are tried by statements that touch no row or are rolled back.
void check_project(const Project& project, const Names& feeds, const std::function<void(const Finding&)>& report);

}  // namespace anydelta
