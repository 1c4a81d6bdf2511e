#include "config/delta_settings.h"

#include <algorithm>

#include "methods/stamps.h"
#include "rows/calendar.h"
#include "sql/dialect.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

using Axis = DeltaSettings::Method;

int64_t read_safety(const Setting& setting, Axis axis) {
  if (axis == Axis::counter) return setting.count();
  const Micros span = setting.duration();
  return axis == Axis::day ? (span + kDay - 1) / kDay : span;
}

void read_pointer(const Setting& table, DeltaSettings& delta) {
  const Setting& fields = required(table, "fields");
  for (const Setting& field : fields.form == Setting::Form::list ? fields.children : std::vector{fields}) {
    if (field.form != Setting::Form::table) {
      delta.fields.push_back({.column = field.text()});
      continue;
    }
    field.allow({"date", "time"});
    delta.fields.push_back({.column = required(field, "date").text(), .time_column = text_of(field, "time")});
  }
  if (delta.fields.empty()) fields.reject("`fields` needs at least one column");
  if (delta.method == Axis::counter) {
    reject_if_set(table, {"format", "timezone"}, "does not go with a counter");
    if (delta.fields.size() > 1) fields.reject("a counter has one field, since two need not count in step");
  }
  if (const Setting* format = table.find("format")) {
    delta.format = format->text();
    if (!is_date_pattern(delta.format))
      format->reject(R"(`format` needs YYYY, MM and DD, as in "DD.MM.YYYY hh:mm:ss")");
  }
  if (const Setting* zone = table.find("timezone")) zone->located([&] { Zone checked(delta.timezone = zone->text()); });
  delta.safety_lower = 30 * kMinute;
  if (delta.method != Axis::timestamp) delta.safety_lower = delta.method == Axis::day ? 1 : 100;
  if (const Setting* safety = table.find("safety_lower")) delta.safety_lower = read_safety(*safety, delta.method);
  if (const Setting* safety = table.find("safety_upper")) delta.safety_upper = read_safety(*safety, delta.method);
}

void read_change_table(const Setting& table, FeedSettings& feed) {
  DeltaSettings& delta = feed.delta;
  delta.table = text_of(table, "table");
  delta.sequence = text_of(table, "sequence");
  if (const Setting* name = table.find("table")) name->located([&] { TableName::parse(delta.table); });
  if (delta.sequence.empty()) {
    reject_if_set(table, {"safety_lower"}, "goes with `sequence`. The entries of triggers need no overlap");
    if (!feed.source.query.empty())
      table.reject("triggers need a source with `table`. For a query, name a change table and its `sequence`");
    if (feed.is_pattern()) reject_if_set(table, {"table"}, "would be shared by all feeds of the pattern. Leave it out");
    return;
  }
  required(table, "table");
  if (const Setting* safety = table.find("safety_lower")) {
    delta.safety_is_span = safety->form == Setting::Form::text;
    delta.safety_lower = safety->form == Setting::Form::text ? safety->duration() : safety->count();
  }
}

void read_pushdown(const Setting& table, FeedSettings& feed) {
  DeltaSettings& delta = feed.delta;
  delta.schema = text_of(table, "schema");
  if (const Setting* schema = table.find("schema")) schema->located([&] { TableName::parse(delta.schema); });
  delta.after_sql = texts_of(table, "after_sql");
  if (feed.rules.on_duplicate != OnDuplicate::fail)
    table.reject(
        "pushdown never sees the unchanged copy of a key, so it cannot follow `on_duplicate`. Remove duplicates in a "
        "`query`");
  if (!feed.source.split_by.empty()) table.reject("pushdown compares in one statement. Leave out `split_by`");
  const Setting* image = table.find("image");
  delta.remote = image != nullptr && image->choice({"local", "remote"}) == 1;
  if (!delta.remote) return;
  const ConnectionSettings& connection = feed.source.connection.value();
  if (!is_cluster(connection) && connection.problem.empty())
    image->reject("a remote image needs a trino:// connection");
  if (!feed.rules.types.empty())
    image->reject("no row of a remote image passes this machine, so `types` cannot apply. Cast in a `query`");
}

}  // namespace

void read_delta(const Setting& table, FeedSettings& feed) {
  const Names& methods = method_names();
  const Names pointers{"timestamp", "day", "counter"};
  const std::vector<std::pair<std::string, Names>> takers{
      {"method", methods},
      {"page_size", methods},
      {"fields", pointers},
      {"format", pointers},
      {"timezone", pointers},
      {"safety_upper", pointers},
      {"safety_lower", {"timestamp", "day", "counter", "change_table"}},
      {"reconcile_every", {"timestamp", "day", "counter", "odata", "change_table", "checksum", "pushdown"}},
      {"mode_field", {"changes"}},
      {"shape", {"changes"}},
      {"table", {"change_table"}},
      {"sequence", {"change_table"}},
      {"schema", {"pushdown"}},
      {"after_sql", {"pushdown"}},
      {"image", {"pushdown"}}};
  Names known;
  for (const auto& [name, taken_by] : takers) known.push_back(name);
  table.allow(known);
  DeltaSettings& delta = feed.delta;
  const Setting& method = required(table, "method");
  const size_t chosen = method.choice(methods);
  delta.method = static_cast<Axis>(chosen);
  for (const auto& [name, taken_by] : takers) {
    if (std::ranges::count(taken_by, methods[chosen]) == 0)
      reject_if_set(table, {name}, cat("goes with the method", taken_by.size() > 1 ? "s " : " ", join(taken_by)));
  }

  const std::optional<ConnectionSettings>& connection = feed.source.connection;
  if (!connection || (!connection->is_odata() && !connection->url.empty())) {
    if (delta.method == Axis::odata) method.reject("the method odata needs a source with `connection` and `entity`");
    reject_if_set(table, {"page_size"}, "goes with an OData source");
  }
  if (delta.works_in_database() && (!connection || connection->is_odata()))
    method.reject("the method ", methods[chosen], " works inside a database, and the source is none");
  if (const Setting* size = table.find("page_size")) feed.source.page_size = size->count(1);
  if (const Setting* every = table.find("reconcile_every")) delta.reconcile_every = every->duration();
  if (delta.has_pointer()) read_pointer(table, delta);
  if (delta.method == Axis::change_table) read_change_table(table, feed);
  if (delta.method == Axis::pushdown) read_pushdown(table, feed);
  delta.mode_field = text_of(table, "mode_field");
  if (const Setting* shape = table.find("shape")) {
    const Names shapes{"rows", "flags", "bw", "additive"};
    delta.shape = shapes[shape->choice(shapes)];
  }
}

}  // namespace anydelta
