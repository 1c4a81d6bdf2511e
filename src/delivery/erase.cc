#include <algorithm>

#include "base/planted_bug.h"
#include "delivery/delivery.h"
#include "targets/erasure.h"
#include "targets/modes/mode.h"

namespace anydelta {
namespace {

/// True only until the target's next delivery has ended.
bool has_missed(const TargetRecord& target, const ErasureRecord& erasure) {
  return erasure.stage != ErasureRecord::Stage::open && erasure.through > 0 && erasure.number > target.erasures &&
         target.delivered > 0 && target.delivered < erasure.time;
}

/// Whether a request that the erasure covers is still to come for a target that has caught up with `view`. It is
/// staged, or has been activated since the view was opened.
bool awaits_request(const FeedView& view, const ErasureRecord& erasure) {
  return std::ranges::any_of(view.requests(view.feed().active_request), [&](const Request& request) {
    return request.number <= erasure.through &&
           (request.status == Request::Status::staged || request.status == Request::Status::green);
  });
}

}  // namespace

void Delivery::erase(const ErasureRecord& wanted, DeliveryReport& report) {
  Position at = target().position().value();
  if (wanted.is_of_all_keys() && settings_.mode->is_log && !report.loaded)
    at = load_image(at, Shipment::Content::resent_image, report);
  const Layout& layout = at.layout = view_.feed().layout;
  const bool needs_keys = !wanted.is_of_all_keys() && !report.loaded;
  const ErasedKeys keys = needs_keys ? ErasedKeys(view_.data_folder(), wanted.file) : ErasedKeys(layout);
  const auto current_rows = [&](const std::function<void(Cells)>& visit) {
    rows_->scan([&](Cells cells) {
      if (keys.find(cells, layout.columns)) visit(cells);
      return true;
    });
  };
  // First, so that no `resend --since` brings the past back if this process dies.
  record_.erased_at = at.request;
  view_.save(record_);
  const uint64_t rows = target().erase(
      at, {.keys = keys, .all_keys = wanted.is_of_all_keys() && !report.loaded, .current_rows = current_rows});
  report.notes.push_back(
      cat("carried out erasure ", wanted.number, report.loaded ? "" : ": removed " + counted(rows, "row")));
}

void Delivery::carry_out_erasures(DeliveryReport& report) {
  const std::vector<ErasureRecord>& erasures = view_.feed().erasures;
  // One of all keys does the work of those before it, even of one that this target cannot carry out.
  int64_t first = 0;
  for (const ErasureRecord& erasure : erasures) {
    if (erasure.is_of_all_keys() && erasure.needs_targets()) first = erasure.number;
  }
  for (const ErasureRecord& erasure : erasures) {
    if (has_missed(record_, erasure) &&
        (settings_.kind->has_versions || (settings_.mode->keeps_past && !report.loaded))) {
      report.notes.push_back(cat("warning: it was not in the project file during erasure ", erasure.number,
                                 ", so it still holds that past. Give `anydelta erase` the same keys again"));
    }
    if (!erasure.needs_targets() || erasure.number <= record_.erasures || erasure.number < first) continue;
    try {
      if (!is_planted("target not erased")) erase(erasure, report);
    } catch (const Error& error) {
      const bool offers_new_place = std::string_view(error.what()).ends_with(settings_.resend_step());
      throw Error(error.exit(), cat("it is up to date, but erasure ", erasure.number, " waits: ", error.what(),
                                    offers_new_place && settings_.mode->keeps_past
                                        ? ", and remove the keys' rows from the old one yourself"
                                        : ""));
    }
    if (!awaits_request(view_, erasure)) record_.erasures = erasure.number;
  }
}

}  // namespace anydelta
