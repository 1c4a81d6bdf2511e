#pragma once

#include <map>
#include <optional>

#include "base/error.h"
#include "base/process.h"
#include "net/connection.h"
#include "rows/chunk.h"
#include "rows/predicate.h"
#include "sources/file/options.h"

namespace anydelta {

enum class Pick : uint8_t { all, latest, each };

class Source;

/// Exactly one of `file`, `command`, `connection` and `open` is set.
struct SourceSettings {
  std::string file;
  Pick pick = Pick::all;
  std::string ready;
  Names command;
  FileOptions options;

  std::optional<ConnectionSettings> connection;
  /// Or an OData entity set.
  std::string table;
  /// Patterns of the tables that each make a feed, and of those among them that do not.
  Names tables;
  Names except;
  /// Is read as of the same moment as its connection's other such feeds in the run.
  bool consistent = false;
  std::string query;
  std::string split_by;
  int64_t page_size = 10'000;
  /// See `Header::wanted_as_text`.
  Names wanted_as_text;

  /// See `SqlSessions::server_spelling`.
  bool server_spelling = false;

  /// Where relative paths start and commands run.
  std::string directory = ".";
  std::optional<Micros> timeout;
  int64_t retries = 0;

  /// A source that the calling program supplies.
  std::function<std::unique_ptr<Source>()> open;
  /// Those that variables have put into `command`.
  Names secrets;

  bool can_be_read_twice() const { return connection || (!file.empty() && file != "-"); }
  /// Also if the connection's URL is not known, for want of a variable.
  bool may_be_odata() const { return connection && (connection->is_odata() || connection->url.empty()); }
};

/// Which rows are wanted. It only saves work: a source may return more, never fewer, and the engine checks each row.
struct Selection {
  /// A user's condition, on the feed's types. A database gets the parts that it is sure to read the same way.
  Predicate where;
  /// Columns that `types` converts, so the source would compare them differently.
  Names retyped;
  /// A method's condition, on the source's own types and in its own ordering of text. It is passed on whole.
  Predicate range;
  /// Empty for all columns.
  Names only_columns;
  Names unwanted_columns;
  /// For a database: a method's own condition, in which the source is called `t`, and what it adds to the select list.
  std::string sql_condition;
  Names sql_columns;
  /// See `Header::key`.
  Names key;
  /// The same selection for a `command`.
  Environment environment;
};

/// Thrown by a source or a method that finds it cannot give a sure delta. The request starts again as a full read,
/// with the message as its reason.
class NeedsFullRead : public Error {
 public:
  explicit NeedsFullRead(const std::string& reason) : Error(Exit::fault, reason) {}
};

/// An open source. All reads of one database source see one snapshot.
class Source {
 public:
  virtual ~Source() = default;

  /// False if every read returns all rows, whatever the selection.
  virtual bool selects() const { return false; }
  /// The columns, if they are known without reading.
  virtual std::optional<Schema> describe() { return std::nullopt; }
  /// The feed holds these columns as the text that the first release read, and they must go on being spelled so.
  virtual void keep_spelling(const Names& /*columns*/) {}
  /// Names the columns that the feed has read so far. Throws if one that is missing may only be hidden from this user.
  virtual void expect_columns(const Names& /*known*/) {}
  /// The source's own clock, if it has one.
  virtual std::optional<Micros> clock() { return std::nullopt; }
  virtual Names catalogue_key() { return {}; }
  /// Those that it declares besides `catalogue_key`.
  virtual std::vector<UniqueKey> unique_keys() { return {}; }
  /// The statement that `read` would run, if any.
  virtual std::string explain(const Selection& /*selection*/) { return {}; }
  /// The reader must be gone before the next read starts.
  virtual std::unique_ptr<Reader> read(const Selection& selection) = 0;
  /// How many comparisons one selection may hold.
  virtual size_t tests_per_read() const { return 400; }
  /// Whether the last read came in pages between which the rows could move, so that one may have been passed over.
  virtual bool may_have_skipped() const { return false; }
  /// Whether that can happen at all.
  virtual bool may_skip() const { return false; }
  /// Called after the last read. Throws `NeedsFullRead` if the reads may not have shown what the source holds.
  virtual void confirm_reads() {}
  /// What the reads so far have to tell the user.
  virtual Names notes() const { return {}; }
};

std::unique_ptr<Source> open_source(const SourceSettings& settings);
/// Reads what users type on the command line: a path, a glob, "-", or `URL#table`.
SourceSettings parse_source(const std::string& text, const FileOptions& options);

/// Runs `attempt`, and again after a growing pause for each of up to `retries` transient faults.
void with_retries(int64_t retries, const std::function<void()>& attempt,
                  const std::function<void(const std::string&)>& on_retry);

}  // namespace anydelta
