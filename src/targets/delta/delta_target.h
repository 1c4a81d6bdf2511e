#pragma once

#include "targets/delta/row_changes.h"

namespace anydelta {

/// A Delta Lake table. Each call that writes is one commit, which upkeep may follow with one that only rearranges rows.
class DeltaTarget final : public Target {
 public:
  DeltaTarget(TargetSettings settings, DeltaOptions options, const DeltaLimits& limits);

  std::optional<Position> position() override;
  bool has_rows() override;
  void load(const std::optional<Position>& from, const Shipment& image) override;
  void apply(const Position& from, const Shipment& changes) override;
  void adopt(const Position& at) override;
  void repeat(const Position& at, const std::vector<Shipment>& requests) override;
  void expire(int64_t last, Micros time) override;
  uint64_t erase(const Position& at, const Erasure& erasure) override;
  std::unique_ptr<Reader> read_current() override;
  ValueChecks value_checks(const Layout& layout) override;
  bool could_be_of(const Layout& layout) override;

  /// These two change nothing, and throw what the next delivery would.
  void require_intact() const;
  void require_to_take(const Layout* earlier, const Layout& later) const;

 private:
  /// One commit.
  struct Write {
    std::string_view operation;
    std::optional<Position> from;
    Position to;
    std::function<ColumnPlan()> plan;
    /// It gets the plan's checks as a screen for shipments.
    std::function<void(TableEdit&, const std::function<Shipment(const Shipment&)>& screen)> fill = [](TableEdit&,
                                                                                                      const auto&) {};
    std::optional<Micros> row_time;
    /// It takes the rows as it finds them, whoever wrote them.
    bool takes_over = false;
    bool changes_data = true;
    /// It leaves no deleted row in any file.
    bool purges = false;
    /// It is left out if it changes no file.
    bool is_optional = false;
  };

  const TableVersion& table() const { return log_.table(); }
  /// A write to a table that stays at `at`, and keeps its columns.
  Write amendment(std::string_view operation, const Position& at) const;
  /// Tries again if another engine commits first.
  void write(const Write& work);
  bool try_write(const Write& work);
  void keep_up();
  bool has_stray_copies() const;
  void remove_versions_older_than(Micros keep, Micros time);

  TargetSettings settings_;
  DeltaOptions options_;
  DeltaLimits limits_;
  DeltaLog log_;
  /// Of our last commit before this object was made.
  Micros last_visit_;
  bool is_swept_ = false;
  /// The version at which the table was opened, or last looked after.
  int64_t kept_up_ = table().number;
};

}  // namespace anydelta
