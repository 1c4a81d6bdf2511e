#pragma once

#include "anydelta/setup.h"
#include "config/project.h"

namespace anydelta {

using api::Finding;

/// Tries the store, and the named feeds, or all, with their connections and targets. Nothing changes anywhere: rights
/// are tried by statements that touch no row or are rolled back.
void check_project(const Project& project, const Names& feeds, std::optional<Micros> as_of,
                   const std::function<void(const Finding&)>& report);

}  // namespace anydelta
