#pragma once

#include <optional>

#include "compare/inbound.h"
#include "rows/predicate.h"

namespace anydelta {

enum class OnDuplicate : uint8_t { fail, first, last };

/// The settings that turn a source's rows into a feed's.
struct RowRules {
  Names key;
  /// Empty for all.
  Names columns;
  Names exclude;
  Names ignore;
  Names measures;
  std::vector<std::pair<std::string, Type>> types;
  /// The types of another source that this one is compared with, for columns that `types` does not name.
  Schema borrowed_types;
  std::string where;
  OnDuplicate on_duplicate = OnDuplicate::fail;
  bool evolve = true;
  /// Settings that many feeds share, so that they may name columns which this source lacks.
  Names optional_settings;
  /// All columns of the source, where a read may leave some out.
  Names source_columns;

  /// The source's columns with the types that these rules give them.
  Schema typed(const Header& header) const;
};

/// Lets a method see each row of one chunk, on a worker thread.
class Inspector {
 public:
  virtual ~Inspector() = default;
  /// Gets each row in order, in the source's columns, as read and as typed.
  virtual RowMode judge(Cells raw, Cells typed) = 0;
  /// May work something of the row just judged into its fingerprint.
  virtual void mark(Cells /*raw*/, Fingerprint& /*fingerprint*/) {}
  /// Called after the chunk's last row.
  virtual void finish() {}
};

struct Inspection {
  /// Source columns that the inspector reads, kept or not.
  Names columns;
  /// Source columns that steer the method and are no part of the feed.
  Names control_columns;
  /// The read is not full, so a row that fails `where` must be removed outright.
  bool partial = false;
  /// Unset if every row is a `put`.
  std::function<std::unique_ptr<Inspector>(const Chunk& chunk, const Schema& typed)> start;
};

/// Maps source columns to the feed's, by name, and grows the feed's layout as headers arrive.
class Binder {
 public:
  /// `types_edited` allows a column to change to any type, as an edit of the settings may ask.
  Binder(RowRules rules, Layout stored, bool types_edited);

  /// Binds the first header, so that key and types are settled before any row flows.
  void open(const HeaderPtr& header, Inspection inspection);
  std::unique_ptr<InboundChunk> bind(std::unique_ptr<Chunk> chunk);
  /// The reader's chunks, bound. Both objects must outlive the result.
  Inbound stream(Reader& reader);
  /// Settles which columns the source has dropped. Call after the last chunk.
  void close(bool full_read);

  const Layout& layout() const { return *layout_; }
  /// Each change of columns or key, in words.
  const Names& notes() const { return notes_; }
  /// Whether the source has a column that the stored layout lacks or had dropped.
  bool gained_columns() const { return gained_columns_; }

  struct Binding;

 private:
  void adopt(const HeaderPtr& header);
  std::vector<bool> kept_columns(const Header& header) const;
  size_t place_column(Layout& layout, const Column& column, const Header& header);
  void assign_roles(Layout& layout, const Header& header);
  void note_change(const std::string& change);

  RowRules rules_;
  Predicate where_;
  Layout stored_;
  bool types_edited_;
  Inspection inspection_;
  LayoutPtr layout_;
  std::shared_ptr<const Binding> binding_;
  std::vector<bool> present_;
  Names notes_;
  bool gained_columns_ = false;
};

/// How one header's cells become the layout's.
struct Binder::Binding {
  static constexpr size_t kAbsent = SIZE_MAX;

  HeaderPtr header;
  LayoutPtr layout;
  Schema typed;
  /// For each column of the layout.
  std::vector<size_t> source_of;
  /// Source columns whose text must be parsed into another type.
  std::vector<size_t> converted;
  /// Source columns that fingerprints cover.
  std::vector<bool> used;
  Predicate where;
  std::vector<size_t> where_columns;
  bool where_tests_a_measure = false;
  bool partial = false;
  uint64_t seed = 0;
};

std::unique_ptr<InboundChunk> make_bound_chunk(std::shared_ptr<const Binder::Binding> binding,
                                               std::unique_ptr<Chunk> chunk, std::unique_ptr<Inspector> inspector);

}  // namespace anydelta
