#pragma once

#include <optional>
#include <utility>

#include "compare/mask_key.h"
#include "compare/renames.h"
#include "rows/chunk.h"

namespace anydelta {

enum class OnDuplicate : uint8_t { fail, first, last };

/// What takes the place of a column's values.
enum class Mask : uint8_t { none, hash, null };

/// What a feed's earlier reads have shown of its source.
struct SourcePast {
  Layout layout;
  /// The names in `mask` and `exclude` that have met a column.
  Names withheld;
};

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
  /// See `Batch::blank_texts`.
  Names blank_texts;
  /// Text columns that are read in capitals, and those that are read without the blanks around them.
  Names ignore_case;
  Names ignore_blanks;
  std::string where;
  Renames renamed;
  /// The first entry for a column counts.
  std::vector<std::pair<std::string, Mask>> masks;
  MaskKey mask_key;
  /// Names in a shared `mask` that no feed is known to have, so that this one must.
  Names unmatched_masks;
  /// Unset if the rows are no feed's, as in a diff.
  std::optional<SourcePast> past;
  OnDuplicate on_duplicate = OnDuplicate::fail;
  bool evolve = true;
  /// Settings that many feeds share, so that they may name columns which this source lacks.
  Names optional_settings;
  /// All columns of the source, where a read may leave some out.
  Names source_columns;

  /// The source's columns with the types that these rules give them.
  Schema typed(const Header& header) const;
  /// The same rules, with each renamed column under the name that it has in the `source`, or else in the layout.
  RowRules spelled_for(const Names& source, const Layout& layout) const;

  Mask mask_of(std::string_view column) const;
  /// Those whose mask is not `none`.
  Names masked_names() const;
  /// A typed column as its mask leaves it.
  Column masked(Column column) const;
  /// Those of the source's columns that the feed keeps, with this mask.
  Names kept_with(Mask mask, const Schema& source) const;
  /// Throws if one of the columns is masked. `conflict` goes on from "the column is masked, and ".
  void require_unmasked(const Names& names, std::string_view conflict) const;
};

constexpr size_t kNoColumn = SIZE_MAX;

/// Throws, naming the setting and the nearest column, if the source has none of that name.
size_t require_source_column(const Header& header, std::string_view name, std::string_view setting);

}  // namespace anydelta
