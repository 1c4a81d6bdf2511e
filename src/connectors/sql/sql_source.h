#pragma once

#include "connectors/sql/database.h"

namespace anydelta {

/// A table, view or query.
std::unique_ptr<Source> open_sql_source(const SourceSettings& settings);

/// The tables that a `tables` pattern matches, whatever their letter case. A pattern with no dot matches in any schema.
std::vector<TableName> matching_tables(const SourceSettings& settings);

/// Reads the queries side by side, each in its own session and each retried by itself, and yields their rows in order.
std::unique_ptr<Reader> read_packages(const SourceSettings& settings, Names queries, const Header& header);

/// Connects and starts a snapshot.
std::unique_ptr<Database> open_snapshot(const SourceSettings& settings);

}  // namespace anydelta
