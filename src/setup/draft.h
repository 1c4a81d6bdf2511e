#pragma once

#include "anydelta/setup.h"
#include "sources/source.h"

namespace anydelta {

using api::Draft;
using api::DraftRequest;

/// The environment variable that a draft takes its password from.
constexpr const char* kPasswordVariable = "ANYDELTA_PASSWORD";

/// For a URL on the command line. Its password is that of `kPasswordVariable`, unless it holds one itself.
ConnectionSettings connection_at(const std::string& url, const std::string& user);

Draft draft_project(const DraftRequest& request);

}  // namespace anydelta
