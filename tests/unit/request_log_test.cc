#include <gtest/gtest.h>

#include "store/feed_store.h"

namespace anydelta {
namespace {

TEST(RequestLog, ThinsOutWhatExpiredLongAgoAndNeverHidesTheGap) {
  const ScratchDirectory scratch;
  FeedWriter writer({.directory = scratch.path()}, "f");
  std::vector<Request> requests;
  for (int64_t number = 1; number <= 13'000; ++number)
    requests.push_back({.number = number, .status = Request::Status::green, .started = number * kSecond});
  FeedRecord feed = writer.feed();
  feed.active_request = 13'000;
  feed.expired_through = 12'500;
  writer.commit(feed, requests);
  EXPECT_EQ(writer.requests(0).size(), 2 + 10'500);
  EXPECT_EQ(writer.log_since(2500).size(), 10'500);
  EXPECT_THROW(writer.log_since(2000), Error);
}

}  // namespace
}  // namespace anydelta
