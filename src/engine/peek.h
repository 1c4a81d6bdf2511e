#pragma once

#include "config/project.h"

namespace anydelta {

/// Reads a feed's live source under its settings, until `visit` returns false. Nothing changes anywhere.
void peek_source(FeedSettings feed, const std::function<void(const Layout&, const Schema& source_columns)>& start,
                 const std::function<bool(Cells)>& visit);

}  // namespace anydelta
