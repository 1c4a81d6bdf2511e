#include "engine/remote_extraction.h"

#include <algorithm>

#include "engine/guard.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

Names quoted_key(const Layout& layout) {
  Names key;
  for (const size_t i : layout.key) key.push_back(cluster_dialect().quote(layout.columns[i].name));
  return key;
}

}  // namespace

RemoteExtraction::RemoteExtraction(const FeedSettings& settings, const FeedRecord& feed, const RunOptions& options)
    : settings_(settings),
      feed_(feed),
      options_(options),
      source_(settings.source),
      stem_(feed.remote.empty() ? ImageTables::stem_for(settings.delta.schema, feed.id)
                                : TableName::parse(feed.remote)) {
  if (!options.where.empty() || !options.activate || options.baseline)
    throw_usage(
        R"(--where, --no-activate and --baseline need the image on this machine, and the feed has image = "remote")");
}

/// Trino compares text by its bytes, so it can be left the whole of `where`.
std::string RemoteExtraction::select_source(const Layout& layout, const Schema& selected) {
  Selection selection{.range = Predicate::parse(settings_.rules.where)};
  Names tested;
  selection.range.collect_columns(tested);
  for (const std::string& name : tested) {
    if (selected[require_column(selected, name, "`where`")].spelled_out)
      throw_usage("Trino cannot test the column ", shown(name), " as `where` would. Put that condition in a `query`");
  }
  Schema kept;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (!contains(layout.dropped, i))
      kept.push_back(selected[require_column(selected, layout.columns[i].name, "the feed")]);
  }
  return cat("select ", tables_.value().storable(kept), ' ', source_.rows_of(selection));
}

void RemoteExtraction::prepare_tables(const Layout& layout, const std::string& source_rows) {
  const ImageTables& tables = tables_.value();
  if (feed_.active_request == 0) {
    writer_->execute(cat("create or replace table ", tables.image(), " as ", tables.empty_image(source_rows)));
    writer_->execute(cat(
        "create or replace table ", tables.delta(), " with (partitioning = array['_anydelta_request']) as ",
        tables.difference(cat("select * from (", source_rows, ") where 1 = 0"), tables.image(), layout.columns, 0)));
    return;
  }
  for (const TableName& table : {tables.image_name(), tables.delta_name()}) {
    const Schema held = writer_->describe(cluster_dialect().quote(table));
    for (Column column : layout.columns) {
      column.type = cluster_dialect().stored_type(column.type);
      const auto at = find_column(held, column.name);
      if (!at) writer_->execute(cluster_dialect().add_column(table, column));
      if (at && widest(held[*at].type, column.type) != held[*at].type)
        writer_->execute(cluster_dialect().widen_column(table, column, false));
    }
  }
  settle(tables);
}

/// Puts both tables as the active request left them, after a crash or a restore of the store.
void RemoteExtraction::settle(const ImageTables& tables) {
  const ImageSums expected = ImageSums::parse(state_value(feed_.state, "image_sums"));
  if (tables.measure(*writer_) != expected) {
    writer_->execute_together(tables.advance(feed_.active_request));
    if (tables.measure(*writer_) != expected) {
      throw_fault(
          "the table ", tables.image_name().text(), " is not as request ", feed_.active_request,
          " left it, and the change log cannot mend it. Roll it back to an earlier Iceberg snapshot, or give the feed "
          "a new name");
    }
  }
  const std::string request = tables.own("request");
  writer_->execute(cat("delete from ", tables.delta(), " where ", request, " > ", feed_.active_request, " or ", request,
                       " <= ", feed_.expired_through));
}

Counts RemoteExtraction::count(const std::string& delta, const Layout& layout) {
  const std::string now = tables_.value().own("now");
  const std::string was = tables_.value().own("was");
  const std::vector<int64_t> sums = database().fetch_integers(
      layout.keyed()
          ? cat("select count_if(was = 0), count_if(now > 0 and was > 0), count_if(now = 0) from (select max(", now,
                ") now, max(", was, ") was from ", delta, " group by ", join(quoted_key(layout)), ')')
          : cat("select sum(greatest(", now, " - ", was, ", 0)), 0, sum(greatest(", was, " - ", now, ", 0)) from ",
                delta));
  Counts counts;
  counts.inserted = sums[0];
  counts.updated = sums[1];
  counts.deleted = sums[2];
  counts.read = feed_.rows + counts.inserted - counts.deleted;
  return counts;
}

void RemoteExtraction::reject_duplicates(const std::string& rows, const Layout& layout) {
  const std::string key = join(quoted_key(layout));
  const auto found = database().fetch(cat("select ", key, " from ", rows, " group by ", key, " having sum(",
                                          tables_.value().own("copies"), ") > 1 limit 1"));
  if (found.empty()) return;
  std::vector<Cell> cells(layout.columns.size());
  for (size_t i = 0; i < layout.key.size(); ++i) cells[layout.key[i]] = found.front()[i];
  throw_fault(source_.origin().origin, ": the key ", layout.describe_identity(cells),
              " comes twice. Add columns to `key`, or remove the duplicates in a `query`");
}

FeedRecord RemoteExtraction::extract(Request& request, std::string& statement) {
  RowRules rules = settings_.rules;
  const Schema columns = source_.describe().value();
  Binder binder(rules, feed_.layout, false);
  binder.open(std::make_shared<Header>(Header{.columns = columns, .origin = source_.origin().origin}), {});
  binder.close(true);
  const Layout& layout = request.layout = binder.layout();
  if (feed_.active_request > 0 && (layout.key != feed_.layout.key || layout.ignored != feed_.layout.ignored))
    throw_usage("a remote image cannot take another `key` or `ignore`. Give the feed a new name");
  request.notes.insert(request.notes.end(), binder.notes().begin(), binder.notes().end());
  request.kind = "full";
  request.reason = feed_.active_request == 0 ? "it is the initial load" : kRemoteReason;
  request.selection = "all rows, compared in the cluster";

  const ImageTables& tables = tables_.emplace(cluster_dialect(), stem_, layout.columns);
  const std::string source_rows = select_source(layout, columns);
  Schema compared = layout.columns;
  std::erase_if(compared, [&](const Column& column) { return lists_column(rules.ignore, column.name); });
  const std::string append = cat("insert into ", tables.delta(), " (", tables.delta_columns(), ") ",
                                 tables.difference(source_rows, tables.image(), compared, request.number));
  statement = cat(append, ";\n", join(tables.advance(request.number), ";\n"));

  if (options_.preview) {
    const ImageTables stored(cluster_dialect(), stem_, feed_.layout.columns);
    const std::string image = feed_.active_request == 0
                                  ? cat('(', tables.empty_image(source_rows), ')')
                                  : cat("(select ", tables.storable_from_image(feed_.layout.columns), " from ",
                                        stored.image_after(feed_.active_request), ')');
    request.counts = count(cat('(', tables.difference(source_rows, image, compared, request.number), ')'), layout);
  } else {
    writer_ = source_.switch_to_writing(stem_.table);
    prepare_tables(layout, source_rows);
    if (writer_->execute(append) > 0) {
      if (layout.keyed()) reject_duplicates(tables.image_after(request.number), layout);
      request.counts = count(tables.delta_of(request.number), layout);
    } else {
      request.counts.read = feed_.rows;
    }
    request.state["image_sums"] =
        tables.predict(*writer_, ImageSums::parse(state_value(feed_.state, "image_sums")), request.number).text();
  }
  guard_deletes(settings_.max_delete, options_, feed_.rows, request.counts, true);
  request.log.changes = request.counts.changes();

  FeedRecord next = feed_;
  next.active_request = request.number;
  next.rows = request.counts.read;
  next.layout = layout;
  next.state = request.state;
  next.remote = stem_.text();
  return next;
}

void RemoteExtraction::after_commit(const Request& request) {
  const ImageTables& tables = tables_.value();
  if (request.counts.changes() > 0) writer_->execute_together(tables.advance(request.number));
  for (const std::string& sql : settings_.delta.after_sql) writer_->execute(tables.fill_in(sql));
}

}  // namespace anydelta
