#pragma once

#include "compare/inbound.h"
#include "store/feed_store.h"

// Two ways to carry stored rows into another state of their feed.
namespace anydelta {

/// Writes the image's rows under a layout that does not continue theirs: another key, or a type that is not just wider.
/// `format` says how stored text spells the new types. Returns the new list of segments. Unless a full read
/// follows and drops one of them, two rows that would share a key stop it.
std::vector<FileId> reshape(const Image& image, const Layout& from, const Layout& to, const TextFormat& format,
                            bool before_full_read, const DataFolder& out, const Resources& resources);

/// Changes that, applied in sequence, take the active image back to what it was after request `number`.
/// Throws if the change log no longer reaches that far. The view must outlive the result.
Inbound undo_since(const FeedView& view, int64_t number);

}  // namespace anydelta
