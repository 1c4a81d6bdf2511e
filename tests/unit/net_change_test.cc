#include "delivery/net_change.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace anydelta {
namespace {

TEST(NetChange, LeadsFromTheFirstRowsToTheLastInAnyNumberOfParts) {
  for (const uint64_t memory : {1 << 30, 20'000}) {
    StringMap first;
    for (int key = 0; key < 300; ++key) first[cat(key)] = "0";
    StringMap last;
    const auto changes = [&](const std::function<void(const Change&)>& emit) {
      std::mt19937 dice(memory);
      last = first;
      for (int n = 0; n < 3000; ++n) {
        const std::string key = cat(dice() % 600);
        const std::string value = cat(dice() % 3);
        const std::string old = last.contains(key) ? last[key] : "";
        const std::vector<Cell> before{key, old};
        const std::vector<Cell> after{key, value};
        last[key] = value;
        if (old.empty()) {
          emit({.operation = Operation::insert, .after = after});
        } else if (old != value) {
          emit({.operation = Operation::update, .before = before, .after = after});
        } else {
          emit({.operation = Operation::remove, .before = before});
          last.erase(key);
        }
      }
    };
    const NetChange net(changes, {.columns = {{.name = "k"}, {.name = "v"}}, .key = {0}}, &local_disk(), memory);
    StringMap rows = first;
    std::map<std::string, int> times;
    net.play([&](const Change& change) {
      const std::string key(change.latest()[0].value_or(""));
      EXPECT_EQ(++times[key], 1);
      EXPECT_EQ(rows[key], change.before.empty() ? "" : change.before[1].value_or(""));
      if (change.operation == Operation::update) {
        EXPECT_NE(change.before[1], change.after[1]);
      }
      rows.erase(key);
      if (!change.after.empty()) rows[key] = change.after[1].value_or("");
    });
    EXPECT_EQ(rows, last);
    EXPECT_EQ(net.size(), times.size());
  }
}

}  // namespace
}  // namespace anydelta
