#pragma once

#include <memory>

#include "sources/source.h"
#include "sql/database.h"

namespace anydelta {

/// A session whose reads all see one state. Under `consistent`, that is the state that the run's first such read saw.
std::shared_ptr<Database> open_snapshot(const SourceSettings& settings);

/// Behind a pooler only a transaction keeps a setting. A row that a policy hides would look deleted, so such a read
/// fails unless the user has asked for it.
Names reading_setup(const SourceSettings& source, const Dialect& dialect);

/// Refuses `consistent` for a product whose sessions cannot share a snapshot.
void require_shared_snapshots(const Dialect& dialect);
/// A consistent source that is read alone is a run of its own, so that its ranges are of one moment.
SourceSettings with_share_if_consistent(SourceSettings settings);
/// Throws if the snapshot, which is older than the session's lock on the table, cannot show the rows that it had.
void require_rows_of_the_moment(Database& database, const TableName& table);
/// The same for any table that the session has read so far, as through a view. It may then have seemed empty.
bool has_read_replaced_storage(Database& database);

}  // namespace anydelta
