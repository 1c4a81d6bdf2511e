#pragma once

#include <set>

#include "server/odata/model.h"
#include "server/odata/pins.h"

namespace anydelta {

/// The members of one `value` array.
class EntityPage {
 public:
  EntityPage(const EntityModel& model, const Pinned& state, uint64_t most_entities)
      : model_(model), state_(state), most_entities_(most_entities) {}

  /// Adds entities of the image from this row on. Returns the row of the first one left out, or the image's end.
  RowId add_rows(RowId from);

  struct LogPlace {
    /// All requests up to this one are done.
    int64_t after = 0;
    LogReader::Place in_next;
  };
  /// Adds the changes from this place up to the pinned state. Returns where the next page starts, if there is one.
  std::optional<LogPlace> add_changes(const FeedView& view, LogPlace from);

  uint64_t entities() const { return entities_; }
  const std::string& json() const { return json_; }

  /// How many entities the whole image has.
  uint64_t count_all();
  /// How many live rows equal this one, as far as the feed tells rows apart, and which is the first.
  std::pair<uint64_t, RowId> copies_of(Cells cells, bool only_first = false);

 private:
  bool is_full() const;
  void add_entity(Cells cells, uint64_t copies);
  void add_change(const Change& change);

  const EntityModel& model_;
  const Pinned& state_;
  uint64_t most_entities_;
  uint64_t entities_ = 0;
  std::string json_;
  Segment::Cursor cursor_;
  /// Of a keyless feed: the entities on this page.
  std::set<std::string> sent_;
};

}  // namespace anydelta
