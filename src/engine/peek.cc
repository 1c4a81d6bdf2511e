#include "engine/peek.h"

namespace anydelta {

void peek_source(FeedSettings feed, const std::function<void(const Layout&, const Schema& source_columns)>& start,
                 const std::function<bool(Cells)>& visit) {
  if (feed.source.pick == Pick::each) feed.source.pick = Pick::latest;
  const auto source = open_source(feed.source);
  RowRules rules = feed.rules_for(*source);
  if (const auto columns = source->describe()) rules.source_columns = column_names(*columns);
  Selection selection{.where = Predicate::parse(rules.where),
                      .environment = {{"ANYDELTA_KIND", "full"}, {"ANYDELTA_LOWER", ""}, {"ANYDELTA_UPPER", ""}}};
  for (const auto& [name, type] : rules.types) selection.retyped.push_back(name);
  const auto reader = source->read(selection);
  Binder binder(rules, {}, false);
  binder.open(reader->header(), {});
  start(binder.layout(), reader->header()->columns);
  const Inbound inbound = binder.stream(*reader);
  Row row;
  while (const auto chunk = inbound()) {
    for (size_t i = 0, count = chunk->prepare().size(); i < count; ++i) {
      if (chunk->read(i, row) != RowMode::skip && !visit(row.cells())) return;
    }
  }
}

}  // namespace anydelta
