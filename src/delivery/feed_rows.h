#pragma once

#include "net/connection.h"
#include "store/feed_store.h"

namespace anydelta {

/// A feed's change log and image, whether they lie in the store or in the source's cluster.
class FeedRows {
 public:
  virtual ~FeedRows() = default;

  /// Visits a request's changes, under a layout that continues its own, until `visit` returns false.
  virtual void play(const Request& request, const Layout& layout,
                    const std::function<bool(const Change&)>& visit) const = 0;
  /// The same for the rows of the active image.
  virtual void scan(const std::function<bool(Cells)>& visit) const = 0;

  /// The same as SQL relations, or empty if the rows lie in no database. Their columns are `op`; `b0`, `b1`, … for the
  /// row before and `a0`, `a1`, … for the row after; `copies`, for how often the change happens; and `now`, the copies
  /// of a keyless row left.
  virtual std::string changes_sql(const Request& /*request*/, const Layout& /*layout*/) const { return {}; }
  virtual std::string image_sql() const { return {}; }
};

/// `cluster` is the feed's connection. The view must outlive the result.
std::unique_ptr<FeedRows> open_feed_rows(const FeedView& view, const std::optional<ConnectionSettings>& cluster);

}  // namespace anydelta
