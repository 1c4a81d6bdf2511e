#include "delivery/feed_rows.h"

#include "base/error.h"
#include "sql/image_tables.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

class LocalRows final : public FeedRows {
 public:
  explicit LocalRows(const FeedView& view) : view_(view) {}

  void play(const Request& request, const Layout& layout,
            const std::function<bool(const Change&)>& visit) const override {
    LogReader(view_.data_folder(), request.log, layout.columns).play(visit);
  }
  void scan(const std::function<bool(Cells)>& visit) const override {
    view_.image().scan(view_.feed().layout.columns, visit);
  }

 private:
  const FeedView& view_;
};

class ClusterRows final : public FeedRows {
 public:
  ClusterRows(const FeedRecord& feed, std::optional<ConnectionSettings> cluster)
      : feed_(feed), cluster_(std::move(cluster)) {}

  void play(const Request& request, const Layout& layout,
            const std::function<bool(const Change&)>& visit) const override {
    if (request.log.changes > 0) stream(changes_sql(request, layout), layout, visit);
  }
  void scan(const std::function<bool(Cells)>& visit) const override {
    stream(image_sql(), feed_.layout, [&](const Change& change) { return visit(change.after); });
  }

  std::string changes_sql(const Request& request, const Layout& layout) const override {
    const std::string now = tables_.own("now");
    const std::string was = tables_.own("was");
    Names list;
    Names key;
    for (size_t i = 0; i < layout.columns.size(); ++i) {
      const std::string name = cluster_dialect().quote(layout.columns[i].name);
      if (contains(layout.key, i)) key.push_back(name);
      list.push_back(layout.keyed() ? cat("any_value(", name, ") filter (where ", was, " > 0) b", i, ", any_value(",
                                          name, ") filter (where ", now, " > 0) a", i)
                                    : cat(name, " b", i, ", ", name, " a", i));
    }
    const std::string rest = cat(join(list), " from ", tables_.delta_of(request.number), " d");
    if (!layout.keyed())
      return cat("(select if(", now, " > ", was, ", 'I', 'D') op, abs(", now, " - ", was, ") copies, ", now, " now, ",
                 rest, ')');
    return cat("(select case when max(", was, ") = 0 then 'I' when max(", now,
               ") = 0 then 'D' else 'U' end op, 1 copies, 1 now, ", rest, " group by ", join(key), ')');
  }

  std::string image_sql() const override {
    Names list;
    for (size_t i = 0; i < feed_.layout.columns.size(); ++i) {
      const std::string name = cluster_dialect().quote(feed_.layout.columns[i].name);
      list.push_back(cat(name, " b", i, ", ", name, " a", i));
    }
    return cat("(select 'I' op, ", tables_.own("copies"), " copies, ", tables_.own("copies"), " now, ", join(list),
               " from ", tables_.image_after(feed_.active_request), " i)");
  }

 private:
  void stream(const std::string& relation, const Layout& layout,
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

  const FeedRecord& feed_;
  std::optional<ConnectionSettings> cluster_;
  ImageTables tables_{cluster_dialect(), TableName::parse(feed_.remote), feed_.layout.columns};
};

}  // namespace

std::unique_ptr<FeedRows> open_feed_rows(const FeedView& view, const std::optional<ConnectionSettings>& cluster) {
  if (view.feed().remote.empty()) return std::make_unique<LocalRows>(view);
  return std::make_unique<ClusterRows>(view.feed(), cluster);
}

}  // namespace anydelta
