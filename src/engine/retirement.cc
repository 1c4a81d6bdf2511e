#include "engine/retirement.h"

#include <algorithm>

#include "methods/registry.h"
#include "store/attempts.h"

namespace anydelta {
namespace {

void require_nothing_pending(const Project& project, const FeedView& view, bool purge) {
  const FeedRecord& feed = view.feed();
  if (view.last_staged() > 0) {
    throw_usage("there are staged requests. Apply them with `anydelta activate ", feed.name,
                "`, or drop them with --discard");
  }
  if (purge && feed.has_unfinished_erasure())
    throw_usage("an erasure is not finished. `anydelta erase ", feed.name, " --list` says what it waits for");
  for (const TargetSettings& target : purge ? project.targets_of(feed.name) : std::vector<TargetSettings>()) {
    if (view.target(target.name).value_or(TargetRecord()).position >= feed.active_request) continue;
    throw_usage("the target ", shown(target.name), " lacks changes that --purge would drop. Run `anydelta deliver ",
                target.name, "`, or take the target out of the project file");
  }
}

}  // namespace

Names retire_feed(const Project& project, FeedSettings settings, bool purge) {
  FeedWriter writer(project.store, settings.name);
  require_nothing_pending(project, writer, purge);
  FeedRecord feed = writer.feed();
  // First, so that no run trusts what is about to be removed.
  feed.retired = true;
  feed.state.require_full_read("the feed had been retired");
  writer.commit(feed, {});
  Attempt(project.store, settings.name).supersede_earlier();

  Names done;
  try {
    if (settings.is_pattern()) {
      settings = project.with_table(settings);
      feed.retired_as_gone = settings.pattern.empty() && !project.stanza_of(feed.name)->leaves_out(feed);
    }
    remove_left_behind(*settings.method, settings.outline(), feed, done);
    settings.method->uninstall(settings.outline(), feed, purge, done);
  } catch (const Error& error) {
    throw Error(error.exit(),
                cat("the feed is retired, but what it installed in the source may still be there: ", error.what(),
                    ". Repeat `anydelta retire ", feed.name, purge ? " --purge" : "", "` when that is mended"));
  }
  writer.commit(feed, {});
  if (!purge) return done;
  writer.purge();
  done.push_back(cat("dropped its ", counted(feed.rows, "row"), " and its change log"));
  return done;
}

void resume_feed(const Project& project, const FeedSettings& settings) {
  FeedWriter writer(project.store, settings.name);
  FeedRecord feed = writer.feed();
  if (!feed.retired) throw_usage("the feed ", shown(feed.name), " is not retired");
  record_failure(project.store, feed.name, "it has not run since it was retired. Run the feed");
  for (const TargetSettings& target : project.targets_of(feed.name)) {
    auto record = writer.target(target.name);
    if (!record || record->position <= feed.active_request) continue;
    record->error = "it holds rows from before the feed was purged. " + target.resend_step();
    writer.FeedView::save(*record);
  }
  feed.retired = feed.retired_as_gone = false;
  writer.commit(feed, {});
}

}  // namespace anydelta
