#pragma once

#include "methods/method.h"

namespace anydelta {

/// Makes the method that a feed's `delta` table names.
std::shared_ptr<const Method> read_method(const Setting& table, const FeedOutline& feed);

}  // namespace anydelta
