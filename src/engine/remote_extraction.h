#pragma once

#include "engine/extraction.h"
#include "sources/sql/sql_source.h"
#include "sql/image_tables.h"

namespace anydelta {

/// A request of a feed whose image and change log are Iceberg tables. Only counts reach this machine.
///
/// The request's rows are appended to the change log, the catalog commits, and then the image table is advanced. Rows
/// of a request that the catalog does not have count for nothing, and the next request removes them.
class RemoteExtraction {
 public:
  RemoteExtraction(const FeedSettings& settings, const FeedRecord& feed, const RunOptions& options);

  /// Fills in the request and returns the feed's next state.
  FeedRecord extract(Request& request, std::string& statement);
  void after_commit(const Request& request);

 private:
  Database& database() { return writer_ ? *writer_ : source_.snapshot(); }
  std::string select_source(const Layout& layout, const Schema& selected);
  void prepare_tables(const Layout& layout, const std::string& source_rows);
  void settle(const ImageTables& tables);
  Counts count(const std::string& delta, const Layout& layout);
  void reject_duplicates(const std::string& rows, const Layout& layout);

  const FeedSettings& settings_;
  const FeedRecord& feed_;
  const RunOptions& options_;
  SqlSource source_;
  TableName stem_;
  std::unique_ptr<Database> writer_;
  std::optional<ImageTables> tables_;
};

}  // namespace anydelta
