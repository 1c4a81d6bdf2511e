#pragma once

#include "sources/odata/service.h"

// What SAP Gateway adds to an entity set that ODP fills: a list of delta tokens, and two functions.
namespace anydelta {

struct OdpToken {
  std::string token;
  std::string created;
  bool initial_load = false;
};

/// Oldest first; unset if the service has no such list.
std::optional<std::vector<OdpToken>> list_odp_tokens(Service& service, const EntitySet& set);
/// The token in either form of a delta link; empty if there is none.
std::string odp_token_of(const Url& link);
/// A last page may carry its delta link where the next link belongs.
bool is_odp_delta_link(const Url& link);
/// Voids every token of this logon for the set.
void end_odp_subscription(Service& service, const EntitySet& set);

/// The queue as it stood before one tracked read.
class OdpQueue {
 public:
  /// Throws NeedsFullRead if `link`, unless it is empty, belongs to a subscription that has ended.
  OdpQueue(Service& service, const EntitySet& set, const std::string& link);

  /// The link for the token that the read has added, when its reply named none.
  std::optional<Url> new_link();

 private:
  Service& service_;
  const EntitySet& set_;
  bool initial_load_;
  std::vector<OdpToken> before_;
};

}  // namespace anydelta
