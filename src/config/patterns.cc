// Turns a stanza with `tables` into feeds.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "config/project.h"
#include "sources/sql/table_patterns.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

class PatternExpander {
 public:
  PatternExpander(const Project& project, const FeedSettings& pattern) : project_(project), pattern_(pattern) {}

  Expansion expand() {
    std::vector<TableName> tables = matching_tables(pattern_.source);
    for (FeedRecord& feed : project_.store.feeds()) {
      if (is_its_feed(feed.name)) stored_.try_emplace(feed.name, std::move(feed));
    }
    const Names warnings = warnings_of_unmatched(tables);
    set_aside_excepted(tables);
    drop_own_targets(tables);
    // Once a pattern has feeds, each of them tells that its table is gone, and can be retired.
    if (tables.empty() && stored_.empty()) throw_no_table_matches(pattern_.source);
    note_clashes(tables);
    for (const TableName& table : tables) {
      const std::string name = feed_for(table);
      if (!is_written_out(name) && !expansion_.clashes.contains(name)) expansion_.feeds.push_back(settings_for(table));
    }
    if (!expansion_.feeds.empty()) expansion_.feeds.front().warnings = warnings;
    return std::move(expansion_);
  }

 private:
  std::string feed_for(const TableName& table) const {
    return replace_all(replace_all(pattern_.name, "{schema}", schema_of(table)), "{table}", table.table);
  }
  bool is_its_feed(const std::string& feed) const {
    return project_.stanza_of(feed) == project_.stanza_of(pattern_.name);
  }
  /// Such a feed overrides its pattern.
  bool is_written_out(const std::string& feed) const {
    return std::ranges::count(project_.feeds, feed, &FeedSettings::name) > 0;
  }

  /// A mistyped entry of a list would otherwise hide behind the others.
  Names warnings_of_unmatched(const std::vector<TableName>& tables) const {
    Names warnings;
    for (const std::string& entry : pattern_.source.tables) {
      if (std::ranges::none_of(tables, [&](const TableName& table) { return matches_table({entry}, table); }))
        warnings.push_back(cat(shown(entry), " in the `tables` of ", printable(pattern_.name), " matches no table"));
    }
    return warnings;
  }

  void set_aside_excepted(std::vector<TableName>& tables) {
    std::erase_if(tables, [&](const TableName& table) {
      if (!matches_table(pattern_.source.except, table)) return false;
      expansion_.left_out.try_emplace(feed_for(table), table.text());
      return true;
    });
  }

  /// If source and target are one database, each run would otherwise copy the copies that the one before has made.
  void drop_own_targets(std::vector<TableName>& tables) const {
    std::set<std::string> written;
    const auto note_targets = [&](const std::string& feed, const TableName& source) {
      for (const TargetSettings& target : project_.targets_of(feed)) {
        if (!target.connection || !is_same_database(*target.connection, pattern_.source.connection.value())) continue;
        const TableName place = TableName::parse(target.place);
        // With no schema, the name stands for that table in any schema, and must not hide the feed's own source.
        if (!place.schema.empty() || place.table != source.table) written.insert(place.text());
      }
    };
    for (const TableName& table : tables) note_targets(feed_for(table), table);
    for (const auto& [name, feed] : stored_) {
      if (!feed.table.empty()) note_targets(name, TableName::parse(feed.table));
    }
    std::erase_if(tables, [&](const TableName& table) {
      const auto stored = stored_.find(feed_for(table));
      const bool is_read_already = stored != stored_.end() && stored->second.active_request > 0 &&
                                   (stored->second.table.empty() || stored->second.table == table.text());
      return !is_read_already &&
             (written.contains(table.text()) || written.contains(TableName{.table = table.table}.text()));
    });
  }

  void note_clashes(const std::vector<TableName>& tables) {
    StringMap first_tables;
    for (const TableName& table : tables) {
      const std::string feed = feed_for(table);
      const auto [first, is_first] = first_tables.try_emplace(feed, table.text());
      if (is_first || is_written_out(feed)) continue;
      expansion_.clashes[feed] =
          cat("two tables, ", shown(first->second), " and ", shown(table.text()),
              ", would make this feed. List one in `except`, or put {schema} beside {table} in the name of the stanza");
    }
  }

  FeedSettings settings_for(const TableName& table) const {
    FeedSettings settings = pattern_;
    settings.name = feed_for(table);
    settings.pattern = pattern_.name;
    settings.source.table = table.text();
    settings.source.tables.clear();
    settings.source.except.clear();
    settings.unique_key = unique_key_so_far(settings.name);
    return settings;
  }

  /// Unset for a feed that has been read with no key. It stays so, since its targets would need `resend` otherwise.
  std::optional<Names> unique_key_so_far(const std::string& feed) const {
    const auto stored = stored_.find(feed);
    const Layout layout = stored != stored_.end() ? stored->second.layout : Layout();
    if (!layout.columns.empty() && !layout.keyed()) return std::nullopt;
    Names key;
    for (const size_t i : layout.key) key.push_back(layout.columns[i].name);
    return key;
  }

  const Project& project_;
  const FeedSettings& pattern_;
  std::map<std::string, FeedRecord> stored_;
  Expansion expansion_;
};

}  // namespace

Expansion Project::expand(const FeedSettings& pattern) const { return PatternExpander(*this, pattern).expand(); }

FeedSettings Project::with_table(FeedSettings feed) const {
  const FeedSettings& pattern = *stanza_of(feed.name);
  for (FeedSettings& found : expand(pattern).feeds) {
    if (found.name == feed.name) return std::move(found);
  }
  feed.source.table = FeedView(store, feed.name).feed().table;
  if (feed.source.table.empty()) {
    const size_t start = std::min(pattern.name.find("{table}"), feed.name.size());
    const size_t around = pattern.name.size() - std::string_view("{table}").size();
    feed.source.table = TableName{.table = feed.name.substr(start, feed.name.size() - around)}.text();
  }
  feed.source.tables.clear();
  return feed;
}

}  // namespace anydelta
