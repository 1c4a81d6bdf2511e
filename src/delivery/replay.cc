#include "delivery/replay.h"

#include <map>
#include <utility>

namespace anydelta {

void require_no_merged_keys(const Request& before, const std::vector<Request>& requests) {
  const Request* previous = &before;
  for (const Request& request : requests) {
    const Layout& earlier = std::exchange(previous, &request)->layout;
    if (request.counts.deleted > 0 && !earlier.columns.empty() && !request.layout.continues(earlier))
      throw_usage("the key or a type has changed in request ", request.number,
                  ". Use a later --since, or leave it out");
  }
}

void spare_rows_that_return(std::vector<Shipment>& requests) {
  const auto is_back = std::make_shared<std::map<std::string, bool>>();
  const auto identity_of = [](const Layout& layout, const Change& change) {
    std::string identity;
    layout.append_identity(identity, change.latest());
    return identity;
  };
  for (Shipment& request : requests) {
    const Layout& layout = request.position.layout;
    request.play([&](const Change& change) {
      const bool deletes = change.operation == Operation::remove;
      if (const std::string identity = identity_of(layout, change); deletes || is_back->contains(identity))
        (*is_back)[identity] = !deletes;
    });
    request.play = [=, all = request.play](const auto& emit) {
      all([&](const Change& change) {
        if (change.operation != Operation::remove || !is_back->at(identity_of(layout, change))) emit(change);
      });
    };
  }
}

}  // namespace anydelta
