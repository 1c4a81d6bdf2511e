#pragma once

#include "sources/source.h"

namespace anydelta {

struct DraftRequest {
  /// A path, a glob, URL#table, or a URL for all its tables.
  std::string source;
  /// By name, as typed.
  std::map<std::string, std::string> file_options;
  std::string user;
  /// Where the project file will lie.
  std::string directory;
};

struct Draft {
  /// A commented project file. It holds no password.
  std::string toml;
  Names feeds;
  /// What the user has to know or do.
  Names notes;
};

/// The environment variable that a draft takes its password from.
constexpr const char* kPasswordVariable = "ANYDELTA_PASSWORD";

Draft draft_project(const DraftRequest& request);

}  // namespace anydelta
