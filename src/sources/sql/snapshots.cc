#include "sources/sql/snapshots.h"

#include <mutex>
#include <string>
#include <utility>

#include "net/run_share.h"
#include "sql/registry.h"
#include "sql/steward.h"

namespace anydelta {
namespace {

void start_snapshot(Database& database) {
  database.begin(false);
  database.execute_each(database.dialect().sessions.begin_snapshot);
}

/// A transaction that stays open so that others can take on its snapshot. It locks no table. Once it is lost, it is not
/// replaced, since the feeds that are still to be read would see a later state than the others.
class HeldSnapshot {
 public:
  std::string name(const SourceSettings& settings) {
    const std::scoped_lock lock(mutex_);
    if (holder_) return name_;
    auto database = connect(settings.connection.value(), {.timeout = settings.timeout, .sets_up_transactions = true});
    require_shared_snapshots(database->dialect());
    start_snapshot(*database);
    database->execute_each(database->dialect().sessions.hold_snapshot);
    name_ = database->fetch_column(database->dialect().sessions.export_snapshot).at(0);
    holder_ = std::move(database);
    return name_;
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Database> holder_;
  std::string name_;
};

void take_on_snapshot(Database& database, const std::string& name) try {
  database.execute(filled(database.dialect().sessions.import_snapshot, database.dialect().text(name)));
} catch (const TransientError&) {
  throw;
} catch (const Error&) {
  throw_fault(
      "the session that held this run's moment has ended, or is on another server, so `consistent` cannot be kept. "
      "Run all the feeds again");
}

}  // namespace

std::shared_ptr<Database> open_snapshot(const SourceSettings& settings) {
  const ConnectionSettings& connection = settings.connection.value();
  const bool shares_moment = settings.consistent && connection.share;
  const std::string moment = shares_moment ? connection.share->one<HeldSnapshot>(connection.name)->name(settings) : "";
  auto database = borrow_session(connection, {.timeout = settings.timeout, .sets_up_transactions = true});
  start_snapshot(*database);
  if (shares_moment) take_on_snapshot(*database, moment);
  database->execute_each(reading_setup(settings, database->dialect()));
  return database;
}

Names reading_setup(const SourceSettings& source, const Dialect& dialect) {
  Names setup = dialect.steward().setup_in_transaction(dialect);
  if (!dialect.visibility.row_security.empty())
    setup.push_back(
        filled(dialect.visibility.row_security, accepts_row_security(source.connection.value()) ? "on" : "off"));
  if (source.server_spelling)
    setup.insert(setup.end(), dialect.sessions.server_spelling.begin(), dialect.sessions.server_spelling.end());
  return setup;
}

void require_shared_snapshots(const Dialect& dialect) {
  if (!dialect.sessions.export_snapshot.empty()) return;
  throw_usage("`consistent` needs a database whose sessions can share a snapshot, and ", dialect.name,
              " has no way to. Leave it out, and each table is read as of its own moment");
}

SourceSettings with_share_if_consistent(SourceSettings settings) {
  std::shared_ptr<RunShare>& share = settings.connection.value().share;
  if (settings.consistent && !share) share = std::make_shared<RunShare>(system_time());
  return settings;
}

bool has_read_replaced_storage(Database& database) {
  const std::string& query = database.dialect().catalogue.any_replaced_storage;
  return !query.empty() && !database.fetch(query).empty();
}

void require_rows_of_the_moment(Database& database, const TableName& table) {
  const std::string& query = database.dialect().catalogue.replaced_storage;
  if (query.empty() || database.fetch(database.dialect().about(table, query)).empty()) return;
  throw_fault("table ", printable(table.text()),
              " was truncated, rewritten or replaced after this run's moment, so `consistent` cannot be kept. Run all "
              "the feeds again");
}

}  // namespace anydelta
