#pragma once

#include "compare/row_rules.h"
#include "rows/layout.h"

namespace anydelta {

/// Grows a feed's layout as the headers of one read arrive. It decides which of the feed's columns a source column is,
/// and never sees a row.
class SchemaEvolution {
 public:
  /// `types_edited` allows a column to change to any type, as an edit of the settings may ask. The rules must outlive
  /// this object.
  SchemaEvolution(const RowRules& rules, Layout stored, bool types_edited);

  /// Takes in the header's `kept` columns, and returns the source column of each column of the layout, or kNoColumn.
  std::vector<size_t> adopt(const Header& header, const std::vector<bool>& kept);
  /// Settles which columns the source has dropped. `header` is the last that was adopted.
  void close(const Header& header, bool full_read);

  /// Each step makes a new one, so chunks on their way keep theirs.
  const LayoutPtr& layout() const { return layout_; }
  const Names& notes() const { return notes_; }
  bool gained_columns() const { return gained_columns_; }
  bool changed_masks() const { return changed_masks_; }

 private:
  bool is_first_header() const { return present_.empty(); }
  void follow_renames(Layout& layout, const Header& header, const std::vector<bool>& kept);
  std::string rename_step(const Layout& layout, const Column& column, const Header& header) const;
  void require_a_known_column(const Layout& layout, const Header& header) const;
  void require_named_columns(const Header& header) const;
  size_t place_column(Layout& layout, const Column& column, const Header& header);
  void change_type(Column& known, const Column& column, const Header& header);
  void type_members_to_come(Layout& layout, const Header& header);
  void change_mask(Column& known, const Column& column);
  void assign_roles(Layout& layout, const Header& header);
  void note_change(const std::string& change, const std::string& other_step = {});

  const RowRules& rules_;
  Layout stored_;
  bool types_edited_;
  LayoutPtr layout_;
  /// The layout's columns that a header of this read has had.
  std::vector<bool> present_;
  /// The columns of all headers of this read, whether they are kept or not.
  Schema seen_;
  Names notes_;
  bool gained_columns_ = false;
  bool changed_masks_ = false;
};

}  // namespace anydelta
