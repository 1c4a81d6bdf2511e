#pragma once

#include "targets/target.h"

namespace anydelta {

class ClusterSql;
class Dialect;
class TableWriter;

inline Column request_column() { return {.name = "_request", .type = {.kind = Kind::integer}}; }

/// The table that a mode needs for a feed's layout.
struct TableDesign {
  /// The columns before `rename`, `date_format` and the database have had their say.
  Schema columns;
  /// Those by which rows are found: the key, the group, or all of a keyless row.
  std::vector<size_t> matched;
  /// Rows are found by all their values, and may have copies.
  bool keyless = false;
  /// Several rows may have one key.
  bool versioned = false;
};

struct ModeTraits {
  std::string_view name;
  /// Part of the `meaning` that targets store, so it never changes.
  int stored_number = 0;
  std::string_view own_setting;
  /// It appends changes and has no current rows, or it holds sums; with neither it holds the feed's rows.
  bool is_log = false;
  bool holds_sums = false;
  /// It holds what the image does not: `keep` limits that, and a rebuild loses it.
  bool keeps_past = false;
  /// It can take a request twice, as long as rows are not found by all their values.
  bool repeats = false;
  /// It ends up the same whether it takes several requests one by one, or their net change.
  bool takes_net_change = false;
  /// Its rows bear the times of requests.
  bool dates_rows = false;
  /// If not all rows are current: the column that tells, and the test of it in SQL.
  std::pair<std::string_view, std::string_view> current;
  /// The other rows hold only their key.
  bool past_is_blank = false;

  bool is_plain_copy() const { return !is_log && !holds_sums && !keeps_past; }
};

/// What a target makes of changes. `design` and `rows` serve any kind of target, and the rest is for SQL.
class Mode : public ModeTraits {
 public:
  using EmitRow = std::function<void(Cells, Operation)>;

  explicit Mode(const ModeTraits& traits) : ModeTraits(traits) {}
  virtual ~Mode() = default;

  virtual TableDesign design(const TargetSettings& settings, const Layout& layout) const = 0;
  /// The shipment as rows of the design.
  virtual void rows(const TargetSettings& settings, const Shipment& shipment, const EmitRow& emit) const = 0;
  virtual bool can_repeat(const Layout& /*layout*/) const { return repeats; }

  /// Into an empty table.
  virtual void load(TableWriter& writer, const Shipment& image) const;
  virtual void apply(TableWriter& writer, const Shipment& changes) const = 0;
  /// Applies changes that the table has taken before, without any counting twice.
  virtual void repeat(TableWriter& writer, const Shipment& changes) const;
  /// The condition for what `Target::expire` drops.
  virtual std::string expired(const Dialect& dialect, const TargetSettings& settings, int64_t last, Micros time) const;

  /// `rows` as a query in a cluster, and statements that apply them with the same result however often they run.
  virtual std::string cluster_rows(const ClusterSql& sql) const = 0;
  virtual Names cluster_script(const ClusterSql& sql) const = 0;

 protected:
  /// The feed's columns and then the `added` ones, in rows that are found by the feed's key.
  static TableDesign keyed_design(const Layout& layout, const Schema& added);
  /// The rows of such a design. One that is deleted has only its key, and ends in `if_deleted`.
  static void keyed_rows(const Shipment& shipment, const std::vector<Cell>& added, const std::vector<Cell>& if_deleted,
                         const EmitRow& emit);
};

}  // namespace anydelta
