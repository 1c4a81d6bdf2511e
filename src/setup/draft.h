#pragma once

#include "anydelta/setup.h"
#include "sources/source.h"

namespace anydelta {

using api::Draft;
using api::DraftRequest;

/// The environment variable that a draft takes its password from.
constexpr const char* kPasswordVariable = "ANYDELTA_PASSWORD";

Draft draft_project(const DraftRequest& request);

}  // namespace anydelta
