#pragma once

#include "base/text.h"
#include "net/connection.h"

namespace anydelta {

/// Something that a feed can read, or that holds such things.
struct Discovered {
  /// "table", "entity", "namespace" or "model".
  std::string kind;
  /// What goes into `table` or `entity`; for a model, what goes in front of its entity sets.
  std::string name;
  std::string description;
  Names key;
  /// Unset where the source does not tell.
  std::optional<size_t> columns;
};

/// `path` leads from an OData connection's URL to a service below it, or is a pattern of tables. It may be empty.
std::vector<Discovered> discover(const ConnectionSettings& connection, const std::string& path);
/// Whether an OData entity set says that it has a delta link to give.
bool tracks_changes(const ConnectionSettings& connection, const std::string& entity);

}  // namespace anydelta
