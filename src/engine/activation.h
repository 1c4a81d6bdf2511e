#pragma once

#include "compare/spool.h"
#include "config/project.h"
#include "engine/run_options.h"

namespace anydelta {

/// Compares a request's rows with a feed's image. It writes the change log and the next image into `out`, fills in
/// the request's counts, and commits nothing.
class Activation {
 public:
  /// `feed` is the state to start from, with its image in `stored`.
  Activation(const FeedSettings& settings, const FeedRecord& feed, const DataFolder& stored, DataFolder out,
             const RunOptions& options)
      : settings_(settings), feed_(feed), out_(std::move(out)), options_(options), image_(stored, feed.segments) {}

  const Image& image() const { return image_; }
  FoldRule fold_rule(const Request& request) const;

  /// Both return the feed's next state. `start` is the layout when rows begin to flow; `streams` may leave a wider one
  /// in the request.
  FeedRecord of_streams(Request& request, const Layout& start, const InboundStreams& streams,
                        const Resources& resources);
  FeedRecord of_spool(Request& request, const Resources& resources);

 private:
  const FeedSettings& settings_;
  const FeedRecord& feed_;
  DataFolder out_;
  const RunOptions& options_;
  Image image_;
};

}  // namespace anydelta
