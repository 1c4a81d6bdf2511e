// A database's own log of changes, as the method `log` sees it. A product says what happened to rows, and where in the
// log. The method does all the rest: sharing one stream, positions of feeds, keys, and comparing in full.
#pragma once

#include "sql/database.h"

namespace anydelta {

/// A place between two transactions.
struct LogPosition {
  /// Grows along the log, by about one for each byte. Only positions under one `LogStatus::identity` compare.
  uint64_t order = 0;
  /// Whatever else the product needs to go on from here, or to see that it is the same log. Feeds store it unread.
  std::string token;
};

/// The log cannot give what was asked for, as when it has been purged. The feeds that asked compare in full, with the
/// message as their reason.
class LogUnavailable : public Error {
 public:
  explicit LogUnavailable(const std::string& reason) : Error(Exit::fault, reason) {}
};

struct LogStatus {
  /// Changes when positions lose their meaning: on another server, after a failover or a reset of the log.
  std::string identity;
  /// For a product that acknowledges: changes with each start of the server. A restore from a copy of the disk shows
  /// only as a new start with `oldest` behind a feed's position. Empty if the product sees a restore by itself.
  std::string start;
  /// The `order` from which the log can still be read. Unset if it cannot be read at all, as with no slot.
  std::optional<uint64_t> oldest;
  /// Each transaction whose commit had returned when this was asked lies before it.
  LogPosition end;
  /// The bytes of log that the server keeps for our sake. Unset if it keeps none for us, and then `max_lag` is idle.
  std::optional<uint64_t> retained;
};

/// Stands for a value that the log lacks, or cannot spell just as a `select` does. The method then reads that row from
/// the table. These bytes are not UTF-8.
constexpr std::string_view kUnknown =
    "\xFF\xFE"
    "unknown"
    "\xC1\x8B\x47\xF9\x02\xB6\x95\xFF";

/// What the catalogue says of one table.
struct LoggedTable {
  /// With its schema.
  TableName name;
  /// All of them. Each row of a `LogSink` has one cell for each, in this order.
  Names columns;
  /// Changes with all that can alter rows or their spelling, or keep changes out of the log, and that the stream itself
  /// would not report, and with `unique_keys`. A feed whose table has another version compares in full.
  std::string version;
  /// Why the log does not hold all of its changes, and the statement that mends it; empty if it does. Until then each
  /// run compares in full.
  std::string flaw;
  /// Whether `install` has yet to take it in.
  bool needs_install = false;
  /// The columns that the log gives of a row as it was, and the statement after which it gives them all.
  Names old_columns;
  std::string to_log_old_rows;
  /// Sets of columns with no NULL, in which no two rows agree even in the middle of a statement.
  std::vector<Names> unique_keys;
  /// For the product's own use.
  std::vector<uint32_t> relations;
};

/// Takes what committed transactions did, in the order of their commits. `table` is an index into the stream's tables.
/// Cells are in the canonical text that `Database::query` gives for the column, and are valid during the call.
class LogSink {
 public:
  virtual ~LogSink() = default;
  /// Starts a transaction, which lies after each position whose `order` is at most `at`, and before all others.
  virtual void begin(uint64_t at) = 0;
  /// `before` is empty for an insert, and `after` for a delete. In `before`, `kAbsent` is a value that was not logged.
  /// In `after` it is one that the update left alone. Either may hold `kUnknown`.
  virtual void change(size_t table, Cells before, Cells after) = 0;
  /// The table's rows may have changed in a way that the log does not spell out: by TRUNCATE or DDL, say.
  virtual void doubt(size_t table, const std::string& why) = 0;
};

/// An open read of the log. After an exception it is only destroyed, and what it gave since the last `until` is
/// dropped.
class LogStream {
 public:
  virtual ~LogStream() = default;
  /// Hands on some more, about a megabyte at most, and may stop inside a transaction. Returns false once all that lies
  /// before `until` has been given. It gives nothing that lies after it: a later call, with a later `until`, does that.
  /// `until` comes from `status` or `enter`. Throws `TransientError` for a lost connection, or `LogUnavailable`.
  virtual bool read(const LogPosition& until, LogSink& sink) = 0;
};

/// Where a snapshot lies in the log. It sees each transaction before `from` and none after `until`. Of those between,
/// it may see any. So `from` must be sure, and the two are equal where the product can tell exactly.
struct SnapshotPlace {
  LogPosition from;
  LogPosition until;
};

/// Gives sessions a snapshot whose place is known, without a lock on writers. If the product can, all get the same.
class LogMoment {
 public:
  virtual ~LogMoment() = default;
  /// `session` has just run `begin(false)` and the dialect's `begin_snapshot`, and is left inside a transaction.
  virtual SnapshotPlace enter(Database& session) = 0;
};

/// What anydelta calls its own objects in the source. A product that needs none ignores them.
struct LogNames {
  std::string slot;
  std::string publication;
};

/// One reader's access to the log. It and its streams and moments are used by one thread at a time, it outlives its
/// stream, and after an exception it may be replaced by a new one. Only `install`, `acknowledge` and the four that
/// remove something change the source.
class SourceLog {
 public:
  virtual ~SourceLog() = default;

  /// Each setting or right that is missing, with the statement that supplies it. `tables` may be empty.
  virtual Names missing(const std::vector<TableName>& tables) = 0;
  /// Warnings for `check` that stop nothing.
  virtual Names advice() { return {}; }
  /// Asked several times a second under `serve`.
  virtual LogStatus status() = 0;
  /// As `session` sees it, which may be inside a snapshot; null stands for a session of the log's own. Throws if there
  /// is no such table.
  virtual LoggedTable inspect(const TableName& table, Database* session) = 0;

  /// Makes the server log these tables from now on and keep the log, as far as that is not so yet. It leaves out, or
  /// takes out, a table whose writes would then fail. No stream is open.
  virtual void install(const std::vector<LoggedTable>& /*tables*/) {}
  /// Takes out each table whose writes fail for being logged, whether or not a feed still reads it.
  virtual void withdraw_hindered() {}
  virtual std::unique_ptr<LogMoment> moment() = 0;
  /// At most one is open at a time. It gives what lies after `from`.
  virtual std::unique_ptr<LogStream> open(const LogPosition& from, std::vector<LoggedTable> tables) = 0;
  /// No feed needs what lies before this. A stream may be open or not.
  virtual void acknowledge(const LogPosition& /*position*/) {}

  /// Lets the server drop all the log that it keeps for us. No stream is open.
  virtual void give_up() {}
  /// Stops logging the table, but for what it shares with the tables that are `kept`. Any of them may be gone.
  virtual void release(const TableName& /*table*/, const std::vector<TableName>& /*kept*/) {}
  /// Removes all that `install` made, and adds to `done` what has gone. It may be repeated.
  virtual void uninstall(Names& /*done*/) {}
};

}  // namespace anydelta
