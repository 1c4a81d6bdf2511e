#pragma once

#include "compare/inbound.h"
#include "compare/row_rules.h"
#include "store/image.h"

// A spool holds inbound rows as they were read: a segment whose records start with their RowMode. It is the inbound
// table of a staged request, and the place where several rows for one key are folded into one.
namespace anydelta {

/// How rows with the same identity combine.
struct FoldRule {
  /// The rows are changes, which apply one after the other. Otherwise they are current rows, and so duplicates.
  bool in_sequence = false;
  OnDuplicate on_duplicate = OnDuplicate::fail;
  /// With no order to go by, `first` and `last` mean the least and the greatest row.
  bool ordered = true;
  /// Rows before this one were applied by an earlier request.
  uint64_t first_row = 0;
};

struct Spooled {
  FileId id;
  uint64_t rows;
  /// Rows inside the selection.
  uint64_t read;
};

/// `layout` gives the final layout once the rows are in. Throws on a duplicate that `rule` forbids.
Spooled write_spool(const InboundStreams& streams, const std::function<const Layout&()>& layout, FoldRule rule,
                    const DataFolder& data_folder, const Resources& resources);

/// The spool's rows, with at most one for each key.
Inbound fold_spool(const DataFolder& data_folder, FileId id, const Layout& layout, FoldRule rule);

/// Visits the rows as they were read, until `visit` returns false.
void scan_spool(const DataFolder& data_folder, FileId id, const Schema& columns,
                const std::function<bool(RowMode, Cells)>& visit);

}  // namespace anydelta
