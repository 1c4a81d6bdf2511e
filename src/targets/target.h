#pragma once

#include "output/shapes.h"
#include "sources/source.h"

namespace anydelta {

enum class TargetMode : uint8_t { mirror, upsert, history, additive, scd2 };

/// As the project file spells them, in the order of `TargetMode`.
const Names& target_mode_names();

/// Either `connection` with `table`, or `directory`, is set.
struct TargetSettings {
  std::string name;
  std::string feed;
  std::optional<ConnectionSettings> connection;
  std::string table;
  std::string directory;
  FileOptions options;
  TargetMode mode = TargetMode::mirror;
  Shape shape = Shape::rows;
  Names group_by;
  std::vector<std::pair<std::string, std::string>> rename;
  /// For history rows, `D` rows and closed versions; unset keeps them for good.
  std::optional<Micros> keep;
  std::optional<Micros> timeout;
  /// The connection of the feed, if its image lies there.
  std::optional<ConnectionSettings> cluster;

  /// The settings that give a target's rows their meaning. A target that was loaded under others needs `resend`.
  std::string meaning() const;
};

/// What a target stores, atomically with its rows.
struct Position {
  std::string feed;
  int64_t request = 0;
  std::string uuid;
  std::string meaning;
  Layout layout;
};

/// The changes of one request, or a whole image as inserts. It can be played more than once.
struct Shipment {
  /// Where the target stands afterwards.
  Position position;
  Micros time = 0;
  std::function<void(const std::function<void(const Change&)>&)> play;
  /// From a remote image: the same as a relation in its cluster; see `FeedRows`.
  std::string relation;
};

/// A reader of the change log with its own position. Each call that writes is atomic, and fails if the target no
/// longer stands at `from`.
class Target {
 public:
  virtual ~Target() = default;

  /// Unset for a target that was never loaded, or whose table is gone.
  virtual std::optional<Position> position() = 0;
  /// Whether it holds rows; with no position, those are someone else's.
  virtual bool has_rows() = 0;
  /// Replaces all rows.
  virtual void load(const std::optional<Position>& from, const Shipment& image) = 0;
  virtual void apply(const Position& from, const Shipment& changes) = 0;
  /// Sets the position and writes no rows.
  virtual void move(const std::optional<Position>& from, const Position& to) = 0;
  /// Writes requests that the target has taken once more, in place of their first copy. The position stays.
  virtual void repeat(const Position& at, const std::vector<Shipment>& requests) = 0;
  /// Tells a history's readers, where it has the means, that changes from `request` on may not match earlier rows.
  virtual void note_mismatch(const Position& /*at*/, int64_t /*request*/) {}
  /// Drops history rows, `D` rows and closed versions that request `last`, or an earlier one, wrote by `time`.
  virtual void expire(int64_t last, Micros time) = 0;
  /// The current rows, under the target's names for the columns; null if it keeps no current rows.
  virtual std::unique_ptr<Reader> read_current() = 0;
};

class Database;
/// Each connects by itself unless it is given a session.
std::unique_ptr<Target> open_table_target(const TargetSettings& settings, std::shared_ptr<Database> session = {});
/// A table in the cluster that holds the feed's image. No row passes through this machine.
std::unique_ptr<Target> open_cluster_target(const TargetSettings& settings, std::shared_ptr<Database> session = {});
std::unique_ptr<Target> open_directory_target(const TargetSettings& settings);

}  // namespace anydelta
