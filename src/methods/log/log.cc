// Follows the database's own log of changes.
#include <algorithm>

#include "base/resources.h"
#include "methods/file_batches.h"
#include "methods/in_database.h"
#include "methods/log/log_read.h"
#include "methods/log/log_round.h"
#include "methods/registry.h"
#include "net/run_share.h"

namespace anydelta {
namespace {

std::string read_object_name(const Setting& table, std::string_view setting) {
  const Setting* found = table.find(setting);
  if (found == nullptr) return {};
  std::string name = found->text();
  const auto is_allowed = [](char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z'); };
  if (name.empty() || name.size() > 63 || !std::ranges::all_of(name, is_allowed))
    found->reject('`', setting, "` takes up to 63 small letters, digits and underscores");
  return name;
}

void require_readable_log(const Setting& table, const FeedOutline& feed) {
  require_database(table, feed);
  const ConnectionSettings& connection = feed.source.connection.value();
  if (is_database_url(connection.url) && product_at(connection.url).open_log == nullptr)
    table.reject("the method log needs a connection whose `url` starts with postgresql://, mysql:// or mariadb://");
  if (!feed.source.query.empty()) table.reject("the log holds the changes of tables. Give the source a `table`");
  if (!feed.source.split_by.empty()) table.reject("the method log reads a table in one snapshot. Leave out `split_by`");
  if (accepts_row_security(connection))
    table.reject("the log holds all rows, whatever the policies. Leave `row_security=on` out of the connection's URL");
}

class FollowLog final : public Method {
 public:
  FollowLog(const Setting& table, const FeedOutline& feed) : Method(table) {
    require_readable_log(table, feed);
    settings_.names = {.slot = read_object_name(table, "slot"), .publication = read_object_name(table, "publication")};
    if (const Setting* lag = table.find("max_lag")) {
      const auto bytes = lag->form == Setting::Form::text ? parse_size(lag->text()) : std::nullopt;
      if (!bytes || *bytes == 0 || *bytes > INT64_MAX) lag->reject(R"(`max_lag` takes a size of log, such as "10GB")");
      settings_.max_lag = static_cast<int64_t>(*bytes);
    }
  }
  /// Stands for what a feed has left behind.
  explicit FollowLog(LogNames names)
      : Method({.children = {{.name = "method", .form = Setting::Form::text, .raw = "log"}}}),
        settings_{.names = std::move(names)} {}

  const LogSettings& settings() const { return settings_; }
  MethodMeaning meaning(const RowRules& /*rules*/) const override { return {.number = 9}; }
  bool copies_snapshot() const override { return true; }
  bool is_continuous() const override { return true; }
  void require_fitting(const RowRules& rules, const Schema& columns) const override {
    require_distinct_keys(rules, columns);
  }

  bool note_before_install(const FeedOutline& feed, FeedState& state) const override {
    // A slot that the user has named may be someone else's, until the feed has read it.
    if (!settings_.names.slot.empty() || !load_state<LogState>(state).slot.empty()) return false;
    feed.store.make_id();
    const LogAccess access = LogAccess::of(settings_, feed).with_default_names();
    save_state(LogState{.connection = access.connection.name,
                        .slot = access.names.slot,
                        .publication = access.names.publication,
                        .table = feed.source.table},
               state);
    return true;
  }

  void join_run(const FeedOutline& feed) const override { LogRound::join(settings_, feed); }

  bool has_news(const FeedOutline& feed) const override try {
    return LogRound::join(settings_, feed)->has_news(feed.name);
  } catch (const std::exception&) {
    return true;
  }

  Batches batches(const RunContext& run) const override {
    SourceSettings source = run.feed.source;
    if (run.previews || run.repairs) return in_turn({{.source = source}});
    std::shared_ptr<RunShare>& share = source.connection.value().share;
    if (!share) share = std::make_shared<RunShare>(system_time());
    // This looks after the slot even if the feed's table has gone.
    LogRound::join(settings_, {run.feed.name, source, run.feed.rules, run.feed.append_only, run.feed.store})
        ->status({});
    // The round has a moment of its own.
    source.consistent = false;
    return in_turn({{.source = source}});
  }
  std::unique_ptr<Read> read(const Batch& batch) const override { return read_log(settings_, batch); }

  /// The rows that it brings may be newer than the feed's position, by no one knows how much.
  void before_repair(FeedState& state) const override {
    auto log = load_state<LogState>(state);
    log.overlap = LogState::kOpenEnded;
    save_state(log, state);
  }
  /// What is installed in the source stays as it is.
  FeedState after_rollback(const FeedState& present, const FeedState& then) const override {
    FeedState state = then;
    save_state(load_state<LogState>(present), state);
    return state;
  }
  std::optional<int64_t> retained_log(const FeedState& state) const override {
    return load_state<LogState>(state).retained;
  }

  void check(const FeedOutline& feed, const Schema& columns, Names& notes) const override {
    const auto log = LogAccess::of(settings_, feed).with_default_names().open();
    const TableName name = SqlSource(feed.source).table().value();
    Names missing = log->missing({name});
    const LoggedTable table = log->inspect(name, nullptr);
    if (!table.flaw.empty()) missing.push_back(table.flaw);
    for (const std::string& column : feed.rules.key.empty() ? column_names(columns) : feed.rules.key) {
      if (!table.flaw.empty() || lists_column(table.old_columns, column)) continue;
      missing.push_back(
          cat("the log does not hold the former value of ", shown(column), ". Run `", table.to_log_old_rows, '`'));
      break;
    }
    if (!missing.empty()) throw_fault(join(missing, "; and "));
    std::ranges::move(log->advice(), std::back_inserter(notes));
  }

  void uninstall(const FeedOutline& feed, FeedRecord& stored, bool /*purge*/, Names& done) const override {
    const LogAccess access = LogAccess::of(settings_, feed).with_default_names();
    auto others = feeds_on_slot(feed.store, access.connection.name, access.names.slot);
    // One that was never green needs nothing of it.
    std::erase_if(others, [&](const auto& other) { return other.first == feed.name || other.second.identity.empty(); });
    const auto log = access.open();
    if (others.empty()) {
      log->uninstall(done);
    } else {
      std::vector<TableName> kept;
      for (const auto& [name, state] : others) {
        if (state.publication == access.names.publication) kept.push_back(TableName::parse(state.table));
      }
      const std::string table = load_state<LogState>(stored.state).table;
      log->release(TableName::parse(table.empty() ? feed.source.table : table), kept);
      done.push_back(cat("the log is still read for ", counted(others.size(), "other feed"), ", such as ",
                         shown(others.begin()->first)));
    }
    save_state(LogState(), stored.state);
  }

 private:
  LogSettings settings_;
};

std::shared_ptr<const Method> former_log(const Method& present, const FeedOutline& feed, const FeedState& stored) {
  const auto state = load_state<LogState>(stored);
  if (state.slot.empty()) return nullptr;
  if (!feed.source.connection || feed.source.connection->name != state.connection) return nullptr;
  const auto* log = dynamic_cast<const FollowLog*>(&present);
  const LogNames names = log != nullptr ? LogAccess::of(log->settings(), feed).with_default_names().names : LogNames();
  if (names.slot == state.slot && names.publication == state.publication) return nullptr;
  return std::make_shared<FollowLog>(LogNames{.slot = state.slot, .publication = state.publication});
}

}  // namespace

MethodKind log_kind() {
  return {.name = "log",
          .settings = {"slot", "publication", "max_lag", "reconcile_every"},
          .make = make_method<FollowLog>,
          .left_behind = former_log};
}

}  // namespace anydelta
