#include "methods/registry.h"

#include <algorithm>

namespace anydelta {

MethodKind snapshot_kind(), timestamp_kind(), day_kind(), counter_kind(), changes_kind(), odata_kind(),
    change_table_kind(), checksum_kind(), pushdown_kind();

std::shared_ptr<const Method> read_method(const Setting& table, const FeedOutline& feed) {
  static const std::vector<MethodKind> kinds{snapshot_kind(),     timestamp_kind(), day_kind(),
                                             counter_kind(),      changes_kind(),   odata_kind(),
                                             change_table_kind(), checksum_kind(),  pushdown_kind()};
  Names names;
  Names known{"method", "page_size"};
  std::map<std::string, Names> takers;
  for (const MethodKind& kind : kinds) {
    names.push_back(kind.name);
    known.insert(known.end(), kind.settings.begin(), kind.settings.end());
    for (const std::string& setting : kind.settings) takers[setting].push_back(kind.name);
  }
  const MethodKind& chosen = kinds[required(table.allow(known), "method").choice(names)];
  for (const auto& [setting, methods] : takers) {
    if (std::ranges::count(methods, chosen.name) == 0)
      reject_if_set(table, {setting}, cat("goes with the method", methods.size() > 1 ? "s " : " ", join(methods)));
  }
  return chosen.make(table, feed);
}

}  // namespace anydelta
