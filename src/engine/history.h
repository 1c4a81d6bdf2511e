#pragma once

#include "config/project.h"

// Earlier states of a feed, and comparisons that belong to no feed.
namespace anydelta {

/// Applies the result of `undo_since` to the active image, writing into `out`. Fills in the request's layout, counts
/// and log, and returns the feed as it then is.
FeedRecord apply_undo(const FeedView& view, const Inbound& undo, Request& request, const DataFolder& out,
                      const Resources& resources);

/// Hands `use` the image as it was after request `number`, under the present layout.
void with_image_at(const FeedView& view, int64_t number, const Resources& resources,
                   const std::function<void(const Image&, const Layout&)>& use);

/// The changes from one source to another, held in a scratch directory.
class Difference {
 public:
  /// A side with no types of its own takes those of the other. With no key, a table's primary key is taken.
  Difference(const SourceSettings& old_source, const SourceSettings& new_source, RowRules rules,
             const Resources& resources);

  const Request& request() const { return request_; }
  const DataFolder& data_folder() const { return data_folder_; }

 private:
  ScratchDirectory scratch_;
  DataFolder data_folder_;
  Request request_;
};

}  // namespace anydelta
