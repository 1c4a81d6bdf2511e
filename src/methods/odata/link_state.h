#pragma once

#include "methods/method.h"
#include "methods/state.h"

namespace anydelta {

/// What the method odata keeps from run to run.
struct LinkState {
  /// A delete between two pages of a full read moves a row onto the page before, and no delta will ever bring it. The
  /// first delta shows whether there was one.
  enum class Paging : uint8_t { trusted, unconfirmed, suspect };

  std::string link;
  /// The service and logon to which the link means something.
  std::string service;
  Paging paging = Paging::trusted;
  /// "key" if the subscription's `$filter` tests only the key. In format 1 it may test any column.
  std::string filtered_by;
  /// "yes" if a repair has read rows since the link was given, which may hold some of its changes already.
  std::string repaired;

  /// The id by which the service knows the subscription behind the link; empty if there is none.
  std::string subscription() const;

  void fields(const auto& field) {
    field("link", link);
    field("service", service);
    field("paging", paging);
    field("filtered_by", filtered_by);
    field("repaired", repaired);
  }

  friend std::string to_stored(Paging value) {
    if (value == Paging::trusted) return {};
    return value == Paging::suspect ? "suspect" : "unconfirmed";
  }
  friend void from_stored(const std::string& stored, Paging& value) {
    if (!stored.empty()) value = stored == "suspect" ? Paging::suspect : Paging::unconfirmed;
  }
};

bool follows_delta_links(const Method& method);

}  // namespace anydelta
