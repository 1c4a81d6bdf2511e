#pragma once

#include "store/image.h"

// An image wears: dead rows cost space, and rows in the tail break the source's order. A full read mends both by
// writing rows anew as they pass. A large image is renewed over several reads, a slice each, so that none of them takes
// long.
namespace anydelta {

/// A full read should write the rows below this id anew. It is 0 for none, and the image's end for all.
RowId due_for_renewal(const Image& image, uint64_t fewest_rows_for_slices);

/// Slices aside.
constexpr size_t kMostSegments = 20;
/// Merges the short segments at the end into one, so that look-ups stay cheap, and drops what a renewal has emptied.
/// `everything` merges all. Returns the new list of segments, which holds the same live rows.
std::vector<FileId> compact(const Image& image, const Layout& layout, const DataFolder& data_folder,
                            const Resources& resources, bool everything);

}  // namespace anydelta
