#include "health_model.h"

#include "engine/health.h"
#include "target_rows.h"

namespace simulation {

using namespace anydelta;

void HealthModel::note_death(const std::string& file) {
  if (!file.empty()) failed_ = file;
}

void HealthModel::note_outcome(const FeedOutcome& outcome, const std::string& file) {
  for (const Request& request : outcome.requests) {
    // Repairs and rollbacks are no runs, and `check` finds them in the request log.
    if (request.kind == Request::Kind::repair || request.kind == Request::Kind::rollback) continue;
    if (request.status != Request::Status::red) failed_.clear();
    if (request.exit == Exit::fault) note_death(file);
  }
}

/// The cut may take back a name that was never synced. A red request stays in the request log.
void HealthModel::note_power_cut() {
  if (!path_exists(failed_)) failed_.clear();
}

void HealthModel::check(bool is_clean) const {
  const api::FeedStatus status = feed_status(project_, project_.feed(feed_));
  require(!status.running, "health: ", feed_, " is said to be running");
  if (status.health != "ok") {
    require(!is_clean, "health: after a clean run, ", feed_, " is ", status.health, ": ", status.why);
    return;
  }
  require(failed_.empty(), "health: ", feed_, " is ok, though its last attempt failed");
  const FeedView view(project_.store, feed_);
  const std::vector<Request> last = view.requests_before(INT64_MAX, 1);
  require(!last.empty() && last.front().status == Request::Status::green, "health: ", feed_,
          " is ok, though its last request is not green");
  for (const TargetSettings& target : project_.targets_of(feed_)) {
    require(position_of(target) == view.feed().active_request, "health: ", feed_, " is ok, though ", target.name,
            " lacks its last request");
  }
}

}  // namespace simulation
