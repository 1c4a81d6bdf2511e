#pragma once

#include <unordered_set>

#include "rows/chunk.h"
#include "sources/odata/literals.h"
#include "sources/odata/page.h"

namespace anydelta {

/// The last column of a delta's rows, which holds an EntityChange.
constexpr std::string_view kChangeColumn = "@change";

enum class EntityChange : char {
  whole = 'w',
  /// Some cells are `kAbsent`.
  partial = 'p',
  deleted = 'd',
  /// The less likely reading of the next row's id.
  other_reading = 'o',
  /// The measures are differences.
  addition = 'a',
  before_image = 'b',
};

/// Turns pages into rows of some of a set's properties.
class EntityDecoder {
 public:
  /// Fetches the entity with a key such as "(No=7)"  and visits its members.
  using Completer = std::function<void(const std::string& predicate, const Page::VisitMember& member)>;

  EntityDecoder(const EntitySet& set, std::vector<Property> properties, bool delta, bool v2);

  const HeaderPtr& header() const { return header_; }
  /// A partial row is fetched whole if it carries a `deciding` property, since it may have just come to meet `where`,
  /// or if it lacks an `ignored` one, whose stored value may be old.
  void complete_rows_with(const Names& deciding, const Names& ignored, Completer completer);
  /// Of current rows, it leaves out those whose key the page before has brought.
  PackedRows decode(Page& page);

 private:
  struct HashOfFingerprint {
    size_t operator()(const Fingerprint& fingerprint) const { return fingerprint.low; }
  };
  using Keys = std::unordered_set<Fingerprint, HashOfFingerprint>;

  void take_member(std::string_view name, Cell value);
  void take_control(std::string_view name, std::string_view value);
  void set_value(size_t column, std::string_view text);
  /// False if a value does not fit its type.
  bool take_key(const EntityKey& key);
  void end_current(PackedRows& rows);
  void end_change(PackedRows& rows);
  EntityChange odp_change() const;
  void complete();
  void emit(EntityChange change, PackedRows& rows);
  void clear_entity();

  const EntitySet& set_;
  std::vector<Property> properties_;
  bool delta_;
  bool v2_;
  HeaderPtr header_;
  std::map<std::string, size_t, std::less<>> columns_;
  /// Empty unless all of the declared key is read.
  std::vector<size_t> key_;
  std::vector<size_t> deciding_;
  std::vector<size_t> ignored_;
  Completer completer_;

  uint64_t position_ = 0;
  Keys earlier_keys_;
  Keys page_keys_;
  std::string key_bytes_;

  Row row_;
  size_t likely_ = 0;
  std::string id_;
  std::string mode_;
  std::string counter_;
  bool removed_ = false;
  bool is_link_ = false;
};

}  // namespace anydelta
