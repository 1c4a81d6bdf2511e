#pragma once

#include "anydelta/project.h"
#include "server/access.h"

namespace anydelta {

struct ServeOptions {
  std::string listen;
  std::string tls_certificate;
  std::string tls_key;
  Tokens tokens;
  unsigned jobs = 1;
  /// For all jobs together.
  api::Limits limits;
  /// Leaves green requests and deliveries out of the log.
  bool quiet = false;
};

/// Runs the feeds by their schedules and answers HTTP until a signal comes, and then lets the running feeds finish.
/// It takes up edits to the project file.
void serve(const std::string& project_file, const ServeOptions& options);

}  // namespace anydelta
