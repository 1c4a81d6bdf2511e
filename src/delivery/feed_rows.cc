#include "delivery/feed_rows.h"

#include "base/error.h"
#include "sql/image_tables.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

ImageTables tables_of(const FeedRecord& feed) {
  return {cluster_dialect(), TableName::parse(feed.remote), feed.layout.columns};
}

}  // namespace

std::string repeated_sql(const std::string& relation, const std::string& count) {
  // One sequence has at most 10,000 members.
  return cat("(select r.* from ", relation, " r cross join unnest(sequence(0, (r.", count, " - 1) / 10000)) x (i)",
             " cross join unnest(sequence(1, least(10000, greatest(r.", count, " - i * 10000, 1)))) y (j) where r.",
             count, " > 0)");
}

std::string FeedRows::changes_sql(const Request& request, const Layout& layout) const {
  const ImageTables tables = tables_of(view_.feed());
  const std::string now = tables.own("now");
  const std::string was = tables.own("was");
  Names list;
  Names key;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    const std::string name = cluster_dialect().quote(layout.columns[i].name);
    if (contains(layout.key, i)) key.push_back(name);
    list.push_back(layout.keyed() ? cat("any_value(", name, ") filter (where ", was, " > 0) b", i, ", any_value(", name,
                                        ") filter (where ", now, " > 0) a", i)
                                  : cat(name, " b", i, ", ", name, " a", i));
  }
  const std::string rest = cat(join(list), " from ", tables.delta_of(request.number), " d");
  if (!layout.keyed())
    return cat("(select if(", now, " > ", was, ", 'I', 'D') op, abs(", now, " - ", was, ") copies, ", now, " now, ",
               rest, ')');
  return cat("(select case when max(", was, ") = 0 then 'I' when max(", now,
             ") = 0 then 'D' else 'U' end op, 1 copies, 1 now, ", rest, " group by ", join(key), ')');
}

std::string FeedRows::image_sql() const {
  const FeedRecord& feed = view_.feed();
  const ImageTables tables = tables_of(feed);
  Names list;
  for (size_t i = 0; i < feed.layout.columns.size(); ++i) {
    const std::string name = cluster_dialect().quote(feed.layout.columns[i].name);
    list.push_back(cat(name, " b", i, ", ", name, " a", i));
  }
  return cat("(select 'I' op, ", tables.own("copies"), " copies, ", tables.own("copies"), " now, ", join(list),
             " from ", tables.image_after(feed.active_request), " i)");
}

void FeedRows::stream(const std::string& relation, const Layout& layout,
                      const std::function<bool(const Change&)>& visit) const {
  if (!cluster_ || !is_cluster(*cluster_))
    throw_usage("the feed's image lies in Trino, and its `source` no longer leads there");
  Schema columns;
  Names list;
  for (const std::string_view side : {"if(op <> 'I', b", "if(op <> 'D', a"}) {
    for (size_t i = 0; i < layout.columns.size(); ++i) list.push_back(cat(side, i, ')'));
    columns.insert(columns.end(), layout.columns.begin(), layout.columns.end());
  }
  columns.push_back({.name = "op"});
  const auto database = connect(*cluster_, {});
  const auto reader = expand_copies(
      database->query(cat("select ", join(list), ", op, copies from ", relation), {.origin = "the change log"}),
      columns);
  const size_t width = layout.columns.size();
  Row row;
  while (const auto chunk = reader->next()) {
    for (size_t i = 0, count = chunk->load(); i < count; ++i) {
      chunk->read(i, row);
      Change change{.operation = static_cast<Operation>(row[2 * width].value().front())};
      if (change.operation != Operation::insert) change.before = row.cells().first(width);
      if (change.operation != Operation::remove) change.after = row.cells().subspan(width, width);
      if (!visit(change)) return;
    }
  }
}

void FeedRows::play(const Request& request, const Layout& layout,
                    const std::function<bool(const Change&)>& visit) const {
  if (view_.feed().remote.empty()) {
    LogReader(view_.data_folder(), request.log, layout.columns).play(visit);
  } else if (request.log.changes > 0) {
    stream(changes_sql(request, layout), layout, visit);
  }
}

void FeedRows::scan(const std::function<bool(Cells)>& visit) const {
  if (view_.feed().remote.empty()) {
    view_.image().scan(view_.feed().layout.columns, visit);
  } else {
    stream(image_sql(), view_.feed().layout, [&](const Change& change) { return visit(change.after); });
  }
}

}  // namespace anydelta
