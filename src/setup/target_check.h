#pragma once

#include "store/feed_store.h"
#include "targets/target.h"

namespace anydelta {

/// Throws what the target's next delivery would fail with, as far as that shows with no row written. `next` is the
/// layout that the feed's next run would leave; it has no columns if that is not known. Nothing changes anywhere.
void check_target(const Store& store, const TargetSettings& target, const Layout& next, Names& notes);

}  // namespace anydelta
