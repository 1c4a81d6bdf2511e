#pragma once

#include "config/schedule.h"
#include "methods/method.h"
#include "store/feed_store.h"
#include "targets/target.h"

namespace anydelta {

/// How many deletes a run may make before the guard stops it.
struct DeleteLimit {
  /// Of the image's rows, in hundredths of a percent; unset if `rows` is the limit.
  std::optional<int64_t> share = 2500;
  uint64_t rows = 0;
  std::string text = "25%";
};

struct FeedSettings {
  std::string name;
  SourceSettings source;
  RowRules rules;
  /// If not, a table's primary key is taken.
  bool key_given = false;
  /// Set if a table with no primary key gives one of its unique keys: the one that the feed has so far, if any.
  std::optional<Names> unique_key;
  std::shared_ptr<const Method> method = snapshot();
  DeleteLimit max_delete;
  /// Unset for the default.
  std::optional<Micros> keep;
  bool keep_inbound = false;
  bool append_only = false;
  Names on_success;
  Names on_failure;
  Schedule schedule;
  bool uses_variables = false;
  /// For a feed that a look-up has found: the name of its pattern's stanza, and what the look-up has to tell.
  std::string pattern;
  Names warnings;
  /// Null unless it is one of a run's several feeds.
  std::shared_ptr<RunShare> share;
  /// Its project's.
  Store store;

  /// Stands for one feed per matching table.
  bool is_pattern() const { return !source.tables.empty(); }
  /// The pattern itself, and not one of its feeds whose table is yet to be looked up.
  bool is_stanza() const { return is_pattern() && name.find("{table}") != std::string::npos; }
  bool covers(const std::string& feed) const;
  /// Whether this is a pattern whose `except` has the table of that feed.
  bool leaves_out(const FeedRecord& feed) const;
  /// The same feed, with its source in that share.
  FeedSettings sharing(const std::shared_ptr<RunShare>& with_others) const;
  FeedOutline outline() const {
    return {.name = name, .source = source, .rules = rules, .append_only = append_only, .store = store};
  }
  /// With the source's own key, unless one is given.
  RowRules rules_for(Source& opened) const;
};

/// What the tables of a pattern come to.
struct Expansion {
  std::vector<FeedSettings> feeds;
  /// The tables in `except`, by the feed that each would make.
  StringMap left_out;
  /// The feeds that several tables would make, each with an error that says so.
  StringMap clashes;
};

/// A checked project file. Nothing here touches a source, except `expand`.
struct Project {
  Store store;
  std::string directory;
  /// How many feeds `run` works on at once, unless it is told.
  unsigned jobs = 1;
  std::vector<ConnectionSettings> connections;
  std::vector<FeedSettings> feeds;
  /// Their `feed` may be a pattern.
  std::vector<TargetSettings> targets;

  static Project load(const std::string& path);
  /// The store that a project file names, whatever else is wrong with the file.
  static Store store_in(const std::string& path);

  /// Throws for an unknown name.
  const ConnectionSettings& connection(const std::string& name) const;

  /// The feeds that are written out, and those of a pattern that have run.
  Names known_feeds() const;
  /// The settings of one of `known_feeds`; for a feed of a pattern, without its table. Throws for an unknown name.
  FeedSettings feed(const std::string& name) const;
  /// The stanza that gives a feed its settings; null if there is none.
  const FeedSettings* stanza_of(const std::string& feed) const;
  /// A feed of a pattern with its table, or if that is gone, with the table that its name suggests.
  FeedSettings with_table(FeedSettings feed) const;
  /// Asks the database for the tables of a pattern.
  Expansion expand(const FeedSettings& pattern) const;

  /// A target whose `feed` is a pattern is named TARGET/FEED for each feed.
  std::vector<TargetSettings> targets_of(const std::string& feed) const;
  /// All targets if `names` is empty. A name may be a pattern of targets or of feeds. Throws if it means none.
  std::vector<TargetSettings> select_targets(const Names& names) const;
};

/// A stanza's name as a pattern of its feeds' names.
std::string pattern_of_feeds(const std::string& stanza);
/// Whether a name on the command line, which may be a pattern, means this feed.
bool selects_feed(const std::string& wanted, const std::string& feed);

}  // namespace anydelta
