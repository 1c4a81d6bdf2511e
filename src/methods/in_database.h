#pragma once

#include "methods/method.h"
#include "sources/sql/sql_source.h"

// What the methods that work inside a database share.

namespace anydelta {

/// Rejects the `delta` table unless the feed's source is a database.
void require_database(const Setting& table, const FeedOutline& feed);

/// A session that may write. It throws for a database that is not there, and does not create one.
std::unique_ptr<Database> connect_to_write(const SourceSettings& source);

/// For a method that goes by the source's own keys. If `types` made two of them one, as "04" and "4", deleting either
/// would delete the row.
void require_distinct_keys(const RowRules& rules, const Schema& columns);

/// Those of the selected columns whose change is a reason to read a row: all but the ignored, unless `where` tests
/// them.
Schema deciding_columns(Schema selected, const RowRules& rules);

}  // namespace anydelta
