#include "server/project_watch.h"

#include <utility>

#include "server/log.h"

namespace anydelta {

ProjectWatch::Stamp ProjectWatch::stamp() const {
  std::error_code told_when_it_is_read;
  return {std::filesystem::last_write_time(path_, told_when_it_is_read),
          std::filesystem::file_size(path_, told_when_it_is_read)};
}

void ProjectWatch::look(Operations& operations) {
  const Stamp earlier = std::exchange(seen_, stamp());
  if (seen_ != earlier || seen_ == read_) return;
  read_ = seen_;
  try {
    operations.take_up(api::Project(path_));
    log_event(Level::info, "project", JsonLine().text_or_null("error", ""));
  } catch (const api::Error& error) {
    operations.set_project_error(error.what());
    log_event(Level::error, "project", JsonLine().text("error", error.what()));
  }
}

}  // namespace anydelta
