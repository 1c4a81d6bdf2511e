#pragma once

#include "sql/database.h"
#include "store/feed_store.h"

namespace anydelta {

/// A feed's change log and image, whether they lie in the store or in the source's cluster.
class FeedRows {
 public:
  /// `cluster` is the feed's connection. The view must outlive this object.
  FeedRows(const FeedView& view, std::optional<ConnectionSettings> cluster)
      : view_(view), cluster_(std::move(cluster)) {}

  /// Visits a request's changes, under a layout that continues its own, until `visit` returns false.
  void play(const Request& request, const Layout& layout, const std::function<bool(const Change&)>& visit) const;
  /// The same for the rows of the active image.
  void scan(const std::function<bool(Cells)>& visit) const;

  /// For a remote feed, the same as SQL relations. Their columns are `op`; `b0`, `b1`, … for the row before and `a0`,
  /// `a1`, … for the row after; `copies`, for how often the change happens; and `now`, the copies of a keyless row
  /// left.
  std::string changes_sql(const Request& request, const Layout& layout) const;
  std::string image_sql() const;

 private:
  void stream(const std::string& relation, const Layout& layout, const std::function<bool(const Change&)>& visit) const;

  const FeedView& view_;
  std::optional<ConnectionSettings> cluster_;
};

/// A relation with each row of `relation` as often as its column `count` says.
std::string repeated_sql(const std::string& relation, const std::string& count);

}  // namespace anydelta
