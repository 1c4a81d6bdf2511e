#include "config/project.h"

#include <algorithm>

#include "sources/sql/sql_source.h"

namespace anydelta {

bool selects_feed(const std::string& wanted, const std::string& feed) {
  return wanted == feed || matches_name(wanted, feed);
}

bool FeedSettings::covers(const std::string& feed) const {
  return is_pattern() ? selects_feed(replace_all(name, "{table}", "*"), feed) : name == feed;
}

RowRules FeedSettings::rules_for(Source& opened) const {
  RowRules resolved = rules;
  if (!key_given) resolved.key = opened.catalogue_key();
  return resolved;
}

const ConnectionSettings& Project::connection(const std::string& name) const {
  Names known;
  for (const ConnectionSettings& candidate : connections) {
    if (candidate.name == name) return candidate;
    known.push_back(candidate.name);
  }
  throw_usage("there is no connection ", shown(name),
              known.empty() ? ". Add it as [connections.NAME]" : ". The nearest is " + shown(nearest(name, known)));
}

Names Project::known_feeds() const {
  const auto catalog = store.open_catalog();
  const Names stored = catalog ? catalog->feed_names() : Names();
  Names names;
  for (const FeedSettings& settings : feeds) {
    for (const std::string& name : settings.is_pattern() ? stored : Names{settings.name}) {
      if (settings.covers(name) && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

FeedSettings Project::feed(const std::string& name) const {
  const auto written = std::ranges::find(feeds, name, &FeedSettings::name);
  if (written != feeds.end() && !written->is_pattern()) return *written;
  const Names known = known_feeds();
  if (std::ranges::count(known, name) == 0) {
    throw_usage("there is no feed ", shown(name),
                known.empty() ? "" : ". The nearest is " + shown(nearest(name, known)));
  }
  FeedSettings settings = *stanza_of(name);
  settings.name = name;
  return settings;
}

const FeedSettings* Project::stanza_of(const std::string& feed) const {
  auto found = std::ranges::find(feeds, feed, &FeedSettings::name);
  if (found == feeds.end())
    found = std::ranges::find_if(feeds, [&](const auto& stanza) { return stanza.covers(feed); });
  return found == feeds.end() ? nullptr : &*found;
}

FeedSettings Project::with_table(FeedSettings feed) const {
  const FeedSettings& pattern = *stanza_of(feed.name);
  for (FeedSettings& found : expand(pattern)) {
    if (found.name == feed.name) return std::move(found);
  }
  const size_t start = pattern.name.find("{table}");
  const size_t around = pattern.name.size() - std::string_view("{table}").size();
  feed.source.table = TableName{.table = feed.name.substr(start, feed.name.size() - around)}.text();
  feed.source.tables.clear();
  return feed;
}

std::vector<FeedSettings> Project::expand(const FeedSettings& pattern) const {
  std::vector<FeedSettings> expanded;
  const std::vector<TableName> tables = matching_tables(pattern.source);
  // Once a pattern has feeds, each of them tells that its table is gone, and can be retired.
  const auto is_its_feed = [&](const FeedRecord& stored) { return stanza_of(stored.name) == stanza_of(pattern.name); };
  if (tables.empty() && std::ranges::none_of(store.feeds(), is_its_feed)) throw_no_table_matches(pattern.source);
  for (const TableName& table : tables) {
    FeedSettings settings = pattern;
    settings.name = replace_all(pattern.name, "{table}", table.table);
    settings.source.table = table.text();
    settings.source.tables.clear();
    if (std::ranges::count(expanded, settings.name, &FeedSettings::name) > 0) {
      throw_usage("two tables named ", shown(table.table), " match `tables`. Give each schema a stanza of its own");
    }
    // A feed that is written out overrides its pattern.
    if (std::ranges::count(feeds, settings.name, &FeedSettings::name) == 0) expanded.push_back(std::move(settings));
  }
  return expanded;
}

std::vector<TargetSettings> Project::targets_of(const std::string& feed) const {
  std::vector<TargetSettings> found;
  for (TargetSettings target : targets) {
    if (!selects_feed(target.feed, feed)) continue;
    if (target.feed != feed) target.name += '/' + feed;
    target.feed = feed;
    for (const FeedSettings& source : feeds) {
      if (source.method->cluster_image() != nullptr && source.covers(feed)) target.cluster = source.source.connection;
    }
    target.place = target.kind->place_for(target.place, feed);
    found.push_back(std::move(target));
  }
  return found;
}

std::vector<TargetSettings> Project::select_targets(const Names& names) const {
  std::vector<TargetSettings> all;
  Names known;
  for (const TargetSettings& target : targets) known.push_back(target.name);
  for (const std::string& feed : known_feeds()) {
    for (TargetSettings& target : targets_of(feed)) {
      known.push_back(target.name);
      const auto wanted = [&](const std::string& name) {
        return name == target.name || cat(name, '/', feed) == target.name;
      };
      if (names.empty() || std::ranges::any_of(names, wanted)) all.push_back(std::move(target));
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw_usage("there is no target ", shown(name),
                known.empty() ? "" : ". The nearest is " + shown(nearest(name, known)));
  }
  return all;
}

}  // namespace anydelta
