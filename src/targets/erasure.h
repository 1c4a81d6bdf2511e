#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "store/erased_keys.h"
#include "targets/target.h"

namespace anydelta {

/// What `Target::erase` is to remove: all but the current version of these keys.
struct Erasure {
  /// It may be empty, as for a target that was just rebuilt. What deleted rows have left behind must go all the same.
  const ErasedKeys& keys;
  /// Of every key, whatever `keys` holds. A history never gets this, since it is rebuilt instead.
  bool all_keys = false;
  /// Visits the image's rows of those keys, under the layout of the target's position.
  std::function<void(const std::function<void(Cells)>&)> current_rows;
};

/// Decides what becomes of each row of a history, in any shape. Of an erased key one row stays, if the image has that
/// key: the one that wrote the current version. It becomes an insert, so a replay and a sum give what they gave before.
///
/// Rows are given with the shape's columns in their order. Of the feed's own, only the key has to be filled.
class HistoryErasure {
 public:
  /// A request, and a number that rises through its rows.
  using Place = std::pair<int64_t, int64_t>;
  struct Verdict {
    bool drops = false;
    /// By the row's column: new values, as canonical text of the given type.
    struct Edit {
      size_t column;
      std::optional<std::string> value;
      Type type;
    };
    std::vector<Edit> edits;
  };

  /// `layout` is that of the target's position.
  HistoryErasure(const TargetSettings& settings, const Erasure& erasure, const Layout& layout)
      : settings_(settings), erasure_(erasure), layout_(layout) {
    if (settings.options.format == FileFormat::jsonl) format_.number = {};
  }

  /// Call for every row, in any order.
  void note(const Place& place, Cells cells, const Schema& columns);
  /// The rows that go or change. There are none if the history was erased before.
  std::map<Place, Verdict> verdicts() const;

 private:
  struct Sighting {
    Place place;
    size_t width = 0;
    bool is_removal = false;
    /// Alone, it would still tell of an earlier version.
    bool tells_of_past = false;
    /// Of an event for Connect: what would replace its payload, unless that is an insert's.
    std::optional<std::string> new_payload = {};
  };

  /// `object` has the key's columns among its members.
  std::string identity_in(std::string_view object);
  Verdict as_insert(const Sighting& row, const std::string& current) const;

  const TargetSettings& settings_;
  const Erasure& erasure_;
  const Layout& layout_;
  TextFormat format_ = settings_.options.text_format();
  std::map<std::string, std::vector<Sighting>> rows_;
};

}  // namespace anydelta
