#pragma once

#include "anydelta/setup.h"
#include "base/text.h"
#include "net/connection.h"

namespace anydelta {

using api::Discovered;

/// `path` leads from an OData connection's URL to a service below it, or is a pattern of tables. It may be empty.
std::vector<Discovered> discover(const ConnectionSettings& connection, const std::string& path);
/// Whether an OData entity set says that it has a delta link to give.
bool tracks_changes(const ConnectionSettings& connection, const std::string& entity);

}  // namespace anydelta
