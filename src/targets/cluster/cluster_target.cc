// Trino commits one statement on one table at a time. So each step here has the same result when it is repeated, and
// the position, which is the table's comment, moves last.
#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "delivery/feed_rows.h"
#include "rows/calendar.h"
#include "sql/registry.h"
#include "targets/presentation.h"
#include "targets/table/table_design.h"

namespace anydelta {
namespace {

constexpr std::string_view kCommentStart = "anydelta position ";
constexpr Type kClusterInstant{.kind = Kind::timestamp, .scale = 6, .zoned = true};

std::string comment_for(const Position& at) {
  return cluster_dialect().text(
      cat(kCommentStart, to_hex(pack_strings({at.feed, cat(at.request), at.uuid, at.meaning, at.layout.serialize()}))));
}

/// The table for one layout, and the SQL that turns changes into its rows.
class ClusterDesign {
 public:
  ClusterDesign(const TargetSettings& settings, const Layout& feed)
      : design(settings, feed), settings_(settings), layout_(feed) {
    if (settings.mode == TargetMode::additive || settings.mode == TargetMode::scd2)
      design.columns.push_back({.name = "_request", .type = {.kind = Kind::integer}});
    if (design.keyless) design.matched = feed.identity_columns();
    for (Column column : design.columns) {
      column.name = renamed(settings, column.name);
      column.type = cluster_dialect().stored_type(column.type);
      columns.push_back(column);
    }
  }

  std::string added(const std::string& name) const { return cluster_dialect().quote(renamed(settings_, name)); }
  std::string names(std::string_view prefix = "") const {
    return cluster_dialect().quote_all(column_names(columns), prefix);
  }

  /// Text that is equal for rows that match, NULLs included. Trino cannot hash-join on `is not distinct from`.
  std::string match(std::string_view prefix) const {
    Schema matched;
    for (const size_t i : design.matched) matched.push_back({.name = columns[i].name, .type = columns[i].type});
    return matched.empty() ? "''" : cluster_dialect().row_text(matched, prefix);
  }

  /// A query for the table's rows, followed by `_anydelta_op`. In a keyless mirror, all copies of each changed row.
  std::string rows(const Shipment& shipment) const {
    const std::string request = cat(shipment.position.request);
    if (settings_.mode == TargetMode::additive) return sums(shipment.relation, request);
    if (settings_.mode == TargetMode::history) return history(shipment.relation, request);
    Names values;
    for (size_t i = 0; i < layout_.columns.size(); ++i)
      values.push_back(settings_.mode == TargetMode::upsert && !contains(layout_.key, i)
                           ? cat("if(op <> 'D', a", i, ')')
                           : latest(i));
    if (settings_.mode == TargetMode::upsert) values.insert(values.end(), {"if(op = 'D', 'D', 'A')", request});
    if (settings_.mode == TargetMode::scd2)
      values.insert(values.end(),
                    {cluster_dialect().literal(timestamp_text(shipment.time), kClusterInstant), "null", request});
    return select(values, "op", shipment.relation + " c");
  }

  TableDesign design;
  Schema columns;

 private:
  static std::string latest(size_t column) { return cat("if(op = 'D', b", column, ", a", column, ')'); }

  std::string select(const Names& values, std::string_view operation, const std::string& from) const {
    Names list;
    for (size_t i = 0; i < columns.size(); ++i)
      list.push_back(cat("cast(", values[i], " as ", cluster_dialect().declare(columns[i].type, false), ") ",
                         cluster_dialect().quote(columns[i].name)));
    return cat("select ", join(list), ", ", operation, " _anydelta_op from ", from);
  }

  /// Each change as the row that goes, with `side` -1, and the row that comes.
  static std::string both_sides(const std::string& relation) {
    return cat(relation, " c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D')");
  }
  static std::string of_side(size_t column) { return cat("if(side < 0, b", column, ", a", column, ')'); }

  std::string sums(const std::string& relation, const std::string& request) const {
    Names values;
    Names groups;
    for (const size_t i : design.sources) {
      const bool is_group = values.size() < design.matched.size();
      if (is_group) groups.push_back(of_side(i));
      values.push_back(is_group ? of_side(i) : cat("coalesce(sum(", of_side(i), " * side * copies), 0)"));
    }
    values.insert(values.end(), {"sum(side * copies)", request});
    return select(values, "'U'",
                  cat(both_sides(relation), groups.empty() ? "" : " group by " + join(groups), " having count(*) > 0"));
  }

  std::string history(const std::string& relation, const std::string& request) const {
    const Shape shape = settings_.shape;
    if (shape > Shape::bw) throw_usage("a history table in Trino takes the shapes rows, flags and bw");
    const std::string changes = layout_.keyed() ? relation : repeated_sql(relation, "copies");
    Names values{"op"};
    if (shape == Shape::flags) values = {"if(side < 0, 'D', 'A')"};
    if (shape == Shape::bw)
      values = {"case when op = 'I' then 'N' when op = 'D' then 'R' when side < 0 then 'X' else '' end"};
    for (size_t i = 0; i < layout_.columns.size(); ++i) {
      const bool negated = shape == Shape::bw && contains(layout_.measures, i);
      values.push_back(shape == Shape::rows ? latest(i) : of_side(i) + (negated ? " * side" : ""));
    }
    values.insert(values.end(),
                  {request, shape == Shape::rows ? "row_number() over ()" : "row_number() over (order by side)"});
    return select(values, "op", shape == Shape::rows ? changes + " c" : both_sides(changes));
  }

  const TargetSettings& settings_;
  Layout layout_;
};

class ClusterTarget final : public Target {
 public:
  ClusterTarget(TargetSettings settings, std::shared_ptr<Database> session)
      : settings_(std::move(settings)),
        name_(TableName::parse(settings_.table)),
        table_(cluster_dialect().quote(name_)) {
    if (!settings_.cluster || settings_.cluster->name != settings_.connection.value().name)
      throw_usage(
          R"(a table in Trino takes only a feed of the same connection with image = "remote". Deliver Parquet files instead)");
    if (!settings_.options.date_format.empty()) throw_usage("`date_format` does not go with a table in Trino");
    database_ = session ? std::move(session)
                        : connect(*settings_.cluster, {.timeout = settings_.timeout,
                                                       .owner = "anydelta_" + to_hex(hash128(lower(table_)))});
  }

  std::optional<Position> position() override {
    if (!database_->has_table(name_)) return std::nullopt;
    const std::string definition = database_->fetch_column("show create table " + table_).at(0);
    const size_t start = definition.rfind(cat("COMMENT '", kCommentStart));
    if (start == std::string::npos) return std::nullopt;
    const std::string digits = split(definition.substr(start), '\'').at(1).substr(kCommentStart.size());
    const Names parts = unpack_strings(from_hex(digits).value_or(""));
    if (parts.size() < 5)
      throw_fault(
          "the table's comment holds its position, and has been altered. Drop the table to have it loaded anew");
    return Position{.feed = parts[0],
                    .request = parse_integer(parts[1]).value_or(0),
                    .uuid = parts[2],
                    .meaning = parts[3],
                    .layout = Layout::deserialize(parts[4])};
  }

  bool has_rows() override {
    return database_->has_table(name_) && !database_->fetch(cat("select 1 from ", table_, " limit 1")).empty();
  }

  void load(const std::optional<Position>& /*from*/, const Shipment& image) override {
    const ClusterDesign design(settings_, image.position.layout);
    database_->execute(cat("create or replace table ", table_, " comment ", comment_for(image.position), " as select ",
                           design.names(), " from (", design.rows(design.design.keyless ? all_copies(image) : image),
                           ')'));
  }

  void apply(const Position& from, const Shipment& changes) override {
    const ClusterDesign design(settings_, changes.position.layout);
    follow_columns(ClusterDesign(settings_, from.layout), design);
    write(design, changes);
    move(from, changes.position);
  }

  void move(const std::optional<Position>& /*from*/, const Position& to) override {
    database_->execute(cat("comment on table ", table_, " is ", comment_for(to)));
  }

  void repeat(const Position& /*at*/, const std::vector<Shipment>& /*requests*/) override {
    throw_usage("--since needs a transaction, which Trino lacks. Leave it out to rebuild the table");
  }

  void expire(int64_t last, Micros time) override {
    database_->execute(cat("delete from ", table_, " where ", expired_rows(cluster_dialect(), settings_, last, time)));
  }

  std::unique_ptr<Reader> read_current() override { return nullptr; }

 private:
  static Shipment all_copies(Shipment shipment) {
    shipment.relation = repeated_sql(shipment.relation, "now");
    return shipment;
  }

  void follow_columns(const ClusterDesign& earlier, const ClusterDesign& design) {
    const auto need_resend = [&](const std::string& cause) {
      throw_fault(cause, ". Run `anydelta resend ", settings_.name, "` to rebuild the target");
    };
    if (earlier.design.keyless != design.design.keyless ||
        (!design.design.keyless && earlier.design.matched != design.design.matched))
      need_resend("the feed's key has changed");
    for (const Column& column : design.columns) {
      const auto at = find_column(earlier.columns, column.name);
      if (!at && settings_.mode == TargetMode::additive) need_resend(cat(shown(column.name), " is a new measure"));
      if (!at)
        database_->execute(cat("alter table ", table_, " add column if not exists ",
                               cluster_dialect().quote(column.name), ' ',
                               cluster_dialect().declare(column.type, false)));
      if (at && earlier.columns[*at].type != column.type)
        database_->execute(cluster_dialect().widen_column(name_, column, false));
    }
  }

  void write(const ClusterDesign& design, const Shipment& changes) {
    const std::string rows = cat('(', design.rows(changes), ") s");
    const std::string insert = cat("insert into ", table_, " (", design.names(), ") select ", design.names(), " from ");
    const std::string merge =
        cat("merge into ", table_, " t using ", rows, " on ", design.match("t."), " = ", design.match("s."));
    const std::string request = design.added("_request");
    const std::string forget = cat("delete from ", table_, " where ", request, " = ", changes.position.request);
    Names set;
    for (size_t i = 0; i < design.columns.size(); ++i) {
      const std::string name = cluster_dialect().quote(design.columns[i].name);
      const bool adds = settings_.mode == TargetMode::additive && i >= design.design.matched.size() && name != request;
      set.push_back(cat(name, " = ", adds ? cat("t.", name, " + ") : "", "s.", name));
    }
    const std::string update = " then update set " + join(set);
    const std::string add = cat(" then insert (", design.names(), ") values (", design.names("s."), ')');

    Names script;
    if (settings_.mode == TargetMode::history) {
      script = {forget, insert + rows};
    } else if (design.design.keyless) {
      script = {cat("delete from ", table_, " where ", design.match(""), " in (select ", design.match("s."), " from ",
                    rows, ')'),
                cat(insert, '(', design.rows(all_copies(changes)), ')')};
    } else if (settings_.mode == TargetMode::mirror) {
      script = {cat(merge, " when matched and _anydelta_op = 'D' then delete when matched", update,
                    " when not matched and _anydelta_op <> 'D'", add)};
    } else if (settings_.mode == TargetMode::upsert) {
      script = {cat(merge, " when matched", update, " when not matched", add)};
    } else if (settings_.mode == TargetMode::scd2) {
      const std::string from = design.added("_valid_from");
      const std::string to = design.added("_valid_to");
      script = {forget,
                cat(merge, " and t.", to, " is null when matched then update set ", to, " = greatest(t.", from, ", s.",
                    from, ')'),
                cat(insert, rows, " where _anydelta_op <> 'D'")};
    } else {
      // A group notes the request that it has taken. One that a request removed had lost rows, so it does not come
      // back.
      const std::string fresh = cat(" when matched and t.", request, " < s.", request);
      const std::string count = design.added("_rows");
      script = {cat(merge, fresh, " and t.", count, " + s.", count, " = 0 then delete", fresh, update,
                    " when not matched and s.", count, " > 0", add)};
    }
    for (const std::string& sql : script) database_->execute(sql);
  }

  TargetSettings settings_;
  TableName name_;
  std::string table_;
  std::shared_ptr<Database> database_;
};

}  // namespace

std::unique_ptr<Target> open_cluster_target(const TargetSettings& settings, std::shared_ptr<Database> session) {
  return std::make_unique<ClusterTarget>(settings, std::move(session));
}

}  // namespace anydelta
