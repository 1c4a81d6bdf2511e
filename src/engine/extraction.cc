#include "engine/extraction.h"

#include <algorithm>

#include "base/planted_bug.h"
#include "compare/restore.h"
#include "engine/guard.h"
#include "engine/remote_extraction.h"
#include "engine/settings_digests.h"

namespace anydelta {
namespace {

/// Past this share of dead and out-of-order rows, a full read writes the image anew.
constexpr double kMostStaleShare = 0.9;

constexpr std::string_view kGainedColumn = "the source has a new column";

/// These methods go by the source's own keys. If `types` made two of them one, as "04" and "4", deleting either would
/// delete the row.
void require_distinct_keys(DeltaSettings::Method method, const RowRules& rules, const Schema& columns) {
  if (method != DeltaSettings::Method::checksum && method != DeltaSettings::Method::change_table) return;
  for (const auto& [name, type] : rules.types) {
    const auto column = find_column(columns, name);
    if (column && lists_column(rules.key, name) && columns[*column].type.kind == Kind::text && type.kind != Kind::text)
      throw_usage("`types` could make two values of the key column ", shown(name),
                  " equal, which this method would not notice. Leave it as text, or use pushdown");
  }
}

/// Lets a database leave out the rows and columns that the feed would drop anyway.
void narrow(Selection& selection, const ReadPlan& plan, const RowRules& rules) {
  const Predicate where = Predicate::parse(rules.where);
  // A partial read must see rows that fail `where`: they may have just left it.
  if (!plan.inspection.partial) selection.where = Predicate::combine(Predicate::Test::all, {selection.where, where});
  for (const auto& [name, type] : rules.types) selection.retyped.push_back(name);
  Names needed = plan.inspection.columns;
  where.collect_columns(needed);
  needed.insert(needed.end(), rules.key.begin(), rules.key.end());
  if (!rules.columns.empty()) {
    selection.only_columns = rules.columns;
    selection.only_columns.insert(selection.only_columns.end(), needed.begin(), needed.end());
  }
  for (const std::string& name : rules.exclude) {
    if (!lists_column(needed, name)) selection.unwanted_columns.push_back(name);
  }
  selection.environment["ANYDELTA_KIND"] = plan.kind;
}

}  // namespace

void raise_doubt(MethodState& state, const std::string& reason) { state["doubt"] = reason; }

void require_key_for_method(const FeedSettings& settings, bool keyed) {
  if (!keyed && settings.delta.has_pointer() && !settings.append_only) {
    throw_usage(
        "with no `key`, a pointer cannot tell a changed row from a new one. Set `key`, or `append_only = true` if rows "
        "never change");
  }
  if (!settings.delta.has_pointer()) return;
  const RowRules& rules = settings.rules;
  if (keyed && rules.on_duplicate == OnDuplicate::first)
    throw_usage(R"(a pointer does not see a row's earlier copies, so `on_duplicate` cannot be "first". Use snapshot)");
  if (keyed) return;
  for (const StampField& field : settings.delta.fields) {
    for (const std::string& name : {field.column, field.time_column}) {
      if (!name.empty() && (lists_column(rules.exclude, name) || lists_column(rules.ignore, name) ||
                            (!rules.columns.empty() && !lists_column(rules.columns, name))))
        throw_usage("with no `key`, only the stamp ", shown(name),
                    " tells a new row from an equal old one. Keep it, and do not ignore it");
    }
  }
}

struct Extraction::Read {
  std::unique_ptr<Source> source;
  RowRules rules;
  /// Of the settings, by their names in the feed's state.
  StringMap digests;
  Micros now = 0;
  bool types_edited = false;
  std::unique_ptr<Method> method;
  ReadPlan plan;
  std::unique_ptr<Reader> reader;
  std::unique_ptr<Binder> binder;
};

Extraction::~Extraction() = default;

Extraction::Extraction(const FeedSettings& settings, const FeedRecord& feed, const DataFolder& stored, DataFolder out,
                       const RunOptions& options)
    : settings_(settings),
      feed_(feed),
      out_(std::move(out)),
      options_(options),
      resources_(options.resources),
      image_(stored, feed.segments) {}

RowRules Extraction::rules_for(Source& source) const {
  RowRules rules = settings_.rules;
  if (!settings_.key_given) rules.key = source.catalogue_key();
  if (options_.from && settings_.source.connection) {
    // The baseline must have the types and the key of the real source, or the first real run would differ in all rows.
    const auto real = open_source(settings_.source);
    rules.borrowed_types = real->describe().value_or(Schema());
    if (!settings_.key_given) rules.key = real->catalogue_key();
  }
  require_key_for_method(settings_, !rules.key.empty());
  const std::string& split_by = settings_.source.split_by;
  if (!split_by.empty() && !lists_column(rules.key, split_by)) {
    throw_usage(
        "`split_by` must be a key column: a row that moved between two ranges during the read would look deleted");
  }
  if (const auto columns = source.describe()) {
    rules.source_columns = column_names(*columns);
    require_distinct_keys(settings_.delta.method, rules, *columns);
  }
  return rules;
}

bool Extraction::is_edited(const std::string& digest) const {
  return feed_.state.contains(digest) && feed_.state.at(digest) != read_->digests.at(digest);
}

bool Extraction::is_edited() const {
  return !feed_.state.contains("meaning") || is_edited("meaning") || is_edited("origin") || is_edited("spelling");
}

std::string Extraction::find_doubt() const {
  if (feed_.state.empty()) return "it is the initial load";
  if (std::string doubt = state_value(feed_.state, "doubt"); !doubt.empty()) return doubt;
  if (is_edited()) return "the feed's settings were edited";
  if (options_.baseline) return "it is a baseline";
  return std::string(options_.full ? kAskedForFull : "");
}

void Extraction::start_read(const std::string& doubt, const std::string& input_name, Request& request,
                            const Journal& journal) {
  Read& read = *read_;
  Source& source = *read.source;
  if (options_.where.empty()) {
    read.method = make_method(options_.from ? DeltaSettings() : settings_.delta, input_name);
  } else {
    read.method = make_repair(options_.where);
  }
  const bool repeatable =
      settings_.source.connection || (!settings_.source.file.empty() && settings_.source.file != "-");
  if (repeatable && !is_planted("leavers not confirmed") && (settings_.delta.has_pointer() || !options_.where.empty()))
    read.method = confirm_leavers(std::move(read.method));
  if (source.may_skip() && options_.where.empty()) read.method = confirm_deletes(std::move(read.method));
  read.now = options_.as_of.value_or(source.clock().value_or(system_time()));
  ReadPlan everything;
  narrow(everything.selection, everything, read.rules);
  read.plan = read.method->plan({.source = &source,
                                 .rules = &read.rules,
                                 .state = feed_.state,
                                 .now = read.now,
                                 .doubt = doubt,
                                 .image = &image_,
                                 .layout = &feed_.layout,
                                 .preview = options_.preview,
                                 .everything = everything.selection,
                                 .behind_staged = options_.behind_staged,
                                 .allow_repeats = options_.allow_repeats,
                                 .meaning_edited = is_edited("meaning"),
                                 .spelling_edited = is_edited("spelling"),
                                 .feed = &feed_,
                                 .request = &request});
  request.kind = options_.baseline ? "baseline" : read.plan.kind;
  request.reason = read.plan.reason;
  request.selection = input_name.empty() ? read.plan.selection_text : cat(input_name, ": ", read.plan.selection_text);
  request.scope = read.plan.scope;
  request.in_sequence = read.plan.in_sequence;
  if (read.plan.moves_source && !request.in_sequence && journal) journal(request);
  narrow(read.plan.selection, read.plan, read.rules);
  if (options_.preview) statement_ = read.method->explain(source, read.plan.selection);
  if (!read.reader) read.reader = read.method->read(source, read.plan.selection);
  read.binder = std::make_unique<Binder>(read.rules, feed_.layout, read.types_edited);
  read.binder->open(read.reader->header(), read.plan.inspection);
}

/// Hands every row of the read, and of those that follow it up, to `consume`, and notes what they showed.
void Extraction::pump(Request& request, const std::function<void(const Inbound&)>& consume) {
  Read& read = *read_;
  consume(read.binder->stream(*read.reader));
  while (auto selection = read.method->follow_up()) {
    narrow(*selection, read.plan, read.rules);
    read.reader.reset();
    read.reader = read.method->read(*read.source, *selection);
    consume(read.binder->stream(*read.reader));
  }
  const bool full = request.scope.reach == Scope::Reach::everywhere;
  read.binder->close(full);
  request.layout = read.binder->layout();
  for (const Names& notes : {read.source->notes(), read.binder->notes()})
    request.notes.insert(request.notes.end(), notes.begin(), notes.end());
  for (const auto& [name, digest] : read.digests) request.state[name] = digest;
  if (full) request.state["last_full"] = cat(read.now);
  if (full || settings_.delta.method == DeltaSettings::Method::changes) {
    request.state.erase("doubt");
  } else if (!read.binder->notes().empty()) {
    raise_doubt(request.state, std::string(kChangedColumns));
  }
  // The image in the source knows nothing of a repair.
  if (!options_.where.empty() && settings_.delta.method == DeltaSettings::Method::pushdown)
    raise_doubt(request.state, "the feed was repaired");
  if (options_.from) raise_doubt(request.state, std::string(kForeignBaseline));
}

std::optional<FeedRecord> Extraction::extract(Request& request, const std::string& input_name, const Journal& journal) {
  if (feed_.active_request > 0 && settings_.delta.remote == feed_.remote.empty())
    throw_usage("an image cannot move between this machine and the cluster. Give the feed a new name");
  if (settings_.delta.remote) {
    remote_ = std::make_unique<RemoteExtraction>(settings_, feed_, options_);
    return remote_->extract(request, statement_);
  }
  const Request fresh = request;
  try {
    return extract_once(request, input_name, journal, {});
  } catch (const NeedsFullRead& doubt) {
    request = fresh;
    return extract_once(request, input_name, journal, doubt.what());
  }
}

std::optional<FeedRecord> Extraction::extract_once(Request& request, const std::string& input_name,
                                                   const Journal& journal, std::string doubt) {
  read_ = std::make_unique<Read>();
  Read& read = *read_;
  read.source = open_source(options_.from.value_or(settings_.source));
  const RowRules& rules = read.rules = rules_for(*read.source);
  const std::string types = types_of(rules);
  read.digests = {{"meaning", meaning_of(settings_, rules) + types},
                  {"types", types},
                  {"origin", origin_of(settings_.source, options_.pattern)},
                  {"spelling", spelling_of(settings_.source.options, options_.pattern)}};
  read.types_edited =
      state_value(feed_.state, "types") != types || state_value(feed_.state, "doubt") == kForeignBaseline;
  const bool repair = !options_.where.empty();
  if (repair && settings_.delta.method == DeltaSettings::Method::changes) {
    throw_usage(
        "--where compares current rows, and this source holds only changes. Send a correcting change, or roll back");
  }
  if (repair && is_edited()) {
    throw_usage(
        "a repair needs an image that was loaded under the present settings. Run the feed without --where first");
  }
  if (repair && options_.behind_staged)
    throw_usage("a repair starts from the image. Activate the staged requests first");
  if (doubt.empty()) doubt = find_doubt();
  if (const auto columns = read.source->describe(); columns && doubt.empty() && settings_.delta.reads_partly()) {
    Binder probe(rules, feed_.layout, read.types_edited);
    probe.open(std::make_shared<Header>(Header{.columns = *columns, .origin = "the source"}), {});
    probe.close(true);
    if (!probe.notes().empty()) doubt = probe.gained_columns() ? kGainedColumn : kChangedColumns;
  }
  start_read(doubt, input_name, request, journal);
  if (read.plan.kind == "delta" && settings_.delta.has_pointer() && read.binder->gained_columns()) {
    if (read.source->selects()) read.reader.reset();
    start_read(std::string(kGainedColumn), input_name, request, journal);
  }
  request.ordered = read.reader->header()->ordered;
  request.state = feed_.state;
  if (options_.resources.progress) {
    resources_.progress = [&](uint64_t rows, double) { options_.resources.progress(rows, read.reader->share_done()); };
  }

  const InboundStreams streams = [&](const auto& consume) { pump(request, consume); };
  // Rows go straight into the comparison unless they must be kept, or a key may come more than once.
  const bool full = request.scope.reach == Scope::Reach::everywhere;
  const bool spooled =
      !options_.activate || settings_.keep_inbound || request.in_sequence ||
      (!rules.key.empty() && (rules.on_duplicate != OnDuplicate::fail || (!full && !rules.where.empty())));
  FeedRecord next;
  if (spooled) {
    const Spooled spool =
        write_spool(streams, [&]() -> const Layout& { return request.layout; }, fold_rule(request), out_, resources_);
    resources_.progress = nullptr;
    request.inbound = spool.id;
    request.counts.read = spool.read;
    read.method->finish(request, out_);
    if (!options_.activate) return std::nullopt;
    if (read.plan.moves_source && request.in_sequence && spool.rows > 0 && journal) {
      Request staged = request;
      staged.status = Request::Status::staged;
      staged.finished = staged.started;
      journal(staged);
    }
    next = activate(request);
  } else {
    next = compare(request, Layout(read.binder->layout()), streams);
    read.method->finish(request, out_);
    next.state = request.state;
  }
  read.method->review(request, out_);
  return next;
}

void Extraction::after_commit(const Request& request) {
  if (remote_) {
    remote_->after_commit(request);
    return;
  }
  read_->reader.reset();
  read_->method->after_commit(request);
}

FoldRule Extraction::fold_rule(const Request& request) const {
  return {.in_sequence = request.in_sequence,
          .on_duplicate = settings_.rules.on_duplicate,
          .ordered = request.ordered,
          .first_row = request.repeated_rows};
}

FeedRecord Extraction::activate(Request& request) {
  FeedRecord next = compare(request, request.layout, [&](const auto& consume) {
    consume(fold_spool(out_, request.inbound, request.layout, fold_rule(request)));
  });
  if (!settings_.keep_inbound) request.inbound = 0;
  return next;
}

/// `start` is the layout when rows begin to flow; `streams` may leave a wider one in the request.
FeedRecord Extraction::compare(Request& request, const Layout& start, const InboundStreams& streams) {
  std::optional<Image> reshaped;
  if (!feed_.layout.columns.empty() && !start.continues(feed_.layout)) {
    reshaped.emplace(out_, reshape(image_, feed_.layout, start, settings_.source.options.text_format(),
                                   request.scope.reach == Scope::Reach::everywhere, out_, resources_));
  }
  const Image& image = reshaped ? *reshaped : image_;
  const bool rewrite =
      request.scope.reach == Scope::Reach::everywhere && out_.durable && image.stale_share() > kMostStaleShare;
  Comparison comparison(image, out_, resources_, rewrite);
  streams([&](const Inbound& inbound) { comparison.consume(inbound); });
  const Delta delta = comparison.finish(request.layout, request.scope, [&](const Counts& counts) {
    const uint64_t read = request.inbound != 0 ? request.counts.read : counts.read;
    request.counts = counts;
    request.counts.read = read;
    guard_deletes(settings_.max_delete, options_, image_.live_rows(), request.counts,
                  request.scope.reach == Scope::Reach::everywhere);
  });
  request.log = delta.log;
  request.scope.buckets.clear();
  request.scope.identities.clear();
  if (delta.incomplete > 0) {
    request.notes.push_back(
        cat(counted(delta.incomplete, "new row"), " came without all columns, so the next read is full"));
    raise_doubt(request.state, "a new row came without all its columns");
  }
  if (delta.unmatched > 0 && !request.layout.keyed()) {
    request.notes.push_back(cat("warning: ", counted(delta.unmatched, "delete"),
                                " matched no row. With no `key`, a delete must repeat each of the row's values"));
  }
  FeedRecord next = feed_;
  next.active_request = request.number;
  next.rows = delta.rows;
  next.layout = request.layout;
  next.segments = delta.segments;
  next.state = request.state;
  return next;
}

}  // namespace anydelta
