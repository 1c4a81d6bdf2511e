#include "config/project.h"

#include <algorithm>
#include <set>

#include "sources/file/file_system.h"
#include "sources/sql/table_patterns.h"

namespace anydelta {
namespace {

/// Empty if there is none that always holds, and of which the feed keeps and compares every column.
Names usable_unique_key(Source& source, const RowRules& rules, const Names& so_far) {
  const auto is_kept = [&](const std::string& column) {
    return (rules.columns.empty() || lists_column(rules.columns, column)) && !lists_column(rules.exclude, column) &&
           !lists_column(rules.ignore, column) && rules.mask_of(column) == Mask::none;
  };
  Names chosen;
  for (const UniqueKey& key : source.unique_keys()) {
    if (key.allows_null || !std::ranges::all_of(key.columns, is_kept)) continue;
    if (chosen.empty() || std::ranges::is_permutation(key.columns, so_far)) chosen = key.columns;
  }
  return chosen;
}

std::string stored_pattern_of(const Store& store, const std::string& feed) try {
  const auto catalog = store.open_catalog();
  return catalog ? catalog->feed(feed).value_or(FeedRecord()).pattern : "";
} catch (const Error&) {
  return {};  // Whoever works on the feed tells of a store that cannot be read.
}

}  // namespace

std::string pattern_of_feeds(const std::string& stanza) {
  return replace_all(replace_all(stanza, "{schema}", "*"), "{table}", "*");
}

bool selects_feed(const std::string& wanted, const std::string& feed) {
  return wanted == feed || matches_name(wanted, feed);
}

bool FeedSettings::covers(const std::string& feed) const {
  return is_pattern() ? selects_feed(pattern_of_feeds(name), feed) : name == feed;
}

bool FeedSettings::leaves_out(const FeedRecord& feed) const {
  return is_pattern() && !feed.table.empty() && matches_table(source.except, TableName::parse(feed.table));
}

FeedSettings FeedSettings::sharing(const std::shared_ptr<RunShare>& with_others) const {
  FeedSettings feed = *this;
  feed.share = with_others;
  if (feed.source.connection) feed.source.connection->share = with_others;
  return feed;
}

RowRules FeedSettings::rules_for(Source& opened) const {
  RowRules resolved = rules;
  if (!key_given) resolved.key = opened.catalogue_key();
  if (!key_given && resolved.key.empty() && unique_key) resolved.key = usable_unique_key(opened, rules, *unique_key);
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
  std::set<std::string> seen;
  for (const FeedSettings& settings : feeds) {
    for (const std::string& name : settings.is_pattern() ? stored : Names{settings.name}) {
      if (settings.covers(name) && seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

FeedSettings Project::feed(const std::string& name) const {
  const auto written = std::ranges::find(feeds, name, &FeedSettings::name);
  if (written != feeds.end() && !written->is_pattern()) return *written;
  const auto catalog = store.open_catalog();
  const bool is_stored = catalog && catalog->has_feed(name);
  if (is_stored && stanza_of(name) == nullptr)
    throw_usage("there is no feed ", shown(name), " in the project file any more. Put it back to work on it");
  if (!is_stored) {
    const Names known = known_feeds();
    throw_usage("there is no feed ", shown(name),
                known.empty() ? "" : ". The nearest is " + shown(nearest(name, known)));
  }
  FeedSettings settings = *stanza_of(name);
  settings.name = name;
  return settings;
}

const FeedSettings* Project::stanza_of(const std::string& feed) const {
  if (const auto named = std::ranges::find(feeds, feed, &FeedSettings::name); named != feeds.end()) return &*named;
  std::vector<const FeedSettings*> covering;
  for (const FeedSettings& stanza : feeds) {
    if (stanza.covers(feed)) covering.push_back(&stanza);
  }
  if (covering.size() < 2) return covering.empty() ? nullptr : covering.front();
  // Both "{table}" and "crm_{table}" may make crm_leads. Until a run has found out, the longer name is the likelier.
  const std::string made_by = stored_pattern_of(store, feed);
  return std::ranges::max(covering, {}, [&](const FeedSettings* stanza) {
    return std::pair(stanza->name == made_by, pattern_of_feeds(stanza->name).size());
  });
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
  Names unknown = names;
  std::erase_if(unknown, [&](const std::string& name) { return std::ranges::count(known, name) > 0; });
  for (const std::string& feed : known_feeds()) {
    for (TargetSettings& target : targets_of(feed)) {
      known.push_back(target.name);
      const auto wanted = [&](const std::string& name) {
        return name == target.name || cat(name, '/', feed) == target.name ||
               (is_glob(name) && (matches_name(name, target.name) || matches_name(name, feed)));
      };
      std::erase_if(unknown, wanted);
      if (names.empty() || std::ranges::any_of(names, wanted)) all.push_back(std::move(target));
    }
  }
  if (unknown.empty()) return all;
  const auto of_that_feed =
      std::ranges::find_if(known, [&](const std::string& name) { return name.ends_with('/' + unknown.front()); });
  throw_usage("there is no target ", shown(unknown.front()),
              known.empty() ? ""
                            : ". The nearest is " +
                                  shown(of_that_feed != known.end() ? *of_that_feed : nearest(unknown.front(), known)));
}

}  // namespace anydelta
