#include "setup/feed_triggers.h"

#include "sources/sql/sql_source.h"
#include "sql/registry.h"
#include "sql/triggers.h"

namespace anydelta {
namespace {

const SourceSettings& source_of(const FeedSettings& feed) {
  if (!feed.method->uses_triggers())
    throw_usage("the feed ", shown(feed.name),
                R"( needs no triggers. They go with method = "change_table" and no `sequence`)");
  return feed.source;
}

Triggers triggers_of(FeedSettings feed, SqlSource& source) {
  feed.rules = feed.rules_for(source);
  return *feed.method->triggers(feed.outline(), source);
}

}  // namespace

TriggerStatus trigger_status(const FeedSettings& feed) {
  SqlSource source(source_of(feed));
  const Triggers triggers = triggers_of(feed, source);
  TriggerStatus status{.table = triggers.shadow().text(), .flaw = triggers.inspect(source.snapshot()).flaw};
  if (status.flaw.empty())
    status.pending =
        source.snapshot().fetch_integers("select count(*) from " + source.dialect().quote(triggers.shadow())).front();
  return status;
}

void install_triggers(const FeedSettings& feed) {
  SqlSource source(source_of(feed));
  const Triggers triggers = triggers_of(feed, source);
  if (!triggers.inspect(source.snapshot()).flaw.empty()) triggers.install(*source.switch_to_writing({}));
}

void remove_triggers(const FeedSettings& feed) {
  SqlSource source(source_of(feed));
  const Triggers triggers = triggers_of(feed, source);
  triggers.remove(*source.switch_to_writing({}));
}

std::string trigger_script(const FeedSettings& feed, const std::string& product) {
  SqlSource source(source_of(feed));
  const Triggers own = triggers_of(feed, source);
  const DialectPtr dialect = product.empty() ? source.snapshot().shared_dialect() : dialect_named(product);
  return Triggers(*dialect, source.table().value(), own.shadow(), own.logged()).printed_script();
}

}  // namespace anydelta
