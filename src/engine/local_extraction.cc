#include <algorithm>

#include "compare/likely_renames.h"
#include "compare/native_types.h"
#include "engine/activation.h"
#include "engine/column_advice.h"
#include "engine/discretion.h"
#include "engine/extraction.h"
#include "engine/peek.h"
#include "engine/settings_digests.h"
#include "methods/look_ups/look_ups.h"

namespace anydelta {
namespace {

using Cause = FullReadCause::Kind;

constexpr const char* kGainedColumn = "the source has a new column";
constexpr const char* kChangedColumns = "the source's columns have changed";

Names columns_still_wanted(const Layout& stored, const RowRules& rules) {
  Names names;
  for (size_t i = 0; i < stored.columns.size(); ++i) {
    const std::string& name = stored.columns[i].name;
    if (!contains(stored.dropped, i) && !lists_column(rules.exclude, name) &&
        (rules.columns.empty() || lists_column(rules.columns, name)))
      names.push_back(name);
  }
  return names;
}

/// Two long numbers may be the same float. Only a full read sees both, and so notices.
bool rounds_key(const RowRules& rules, const Schema& source) {
  const Schema typed = rules.typed({.columns = source});
  return std::ranges::any_of(rules.key, [&](const std::string& name) {
    const auto at = find_column(source, name);
    return at && source[*at].type.is_exact_number() && typed[*at].type.kind == Kind::real;
  });
}

class LocalExtraction final : public Extraction {
 public:
  explicit LocalExtraction(ExtractionJob job)
      : job_(std::move(job)),
        method_(*job_.settings.method),
        options_(job_.options),
        state_(job_.feed.state),
        activation_(job_.settings, job_.feed, job_.stored, job_.out, options_) {}

  std::optional<FeedRecord> extract(Request& request) override {
    const Request fresh = request;
    try {
      return extract_once(request, {});
    } catch (const NeedsFullRead& doubt) {
      request = fresh;
      return extract_once(request, {.kind = Cause::doubt, .words = doubt.what()});
    }
  }

  void acknowledge(const Request& request) override {
    reader_.reset();
    read_->acknowledge(request);
  }

 private:
  std::optional<FeedRecord> extract_once(Request& request, FullReadCause cause) {
    open_source();
    request.state = state_;
    if (repairs()) prepare_repair(request.state);
    if (!cause) cause = why_full();
    start_read(cause, request);
    // A source that cannot describe itself shows a new column only now.
    if (plan_.kind == Request::Kind::delta && method_.reads_partly() && !source_->describe() &&
        binder_->gained_columns())
      start_read({.kind = Cause::doubt, .words = kGainedColumn}, request);
    const auto next = activate(request);
    if (next && !is_cut_short()) read_->review(request, job_.out);
    return next;
  }

  std::optional<FeedRecord> activate(Request& request) try {
    auto next = needs_spool(request) ? activate_through_spool(request) : activate_directly(request);
    suggest_renames(job_.feed, request, job_.out, job_.previewed_sql == nullptr);
    return next;
  } catch (const Error& error) {
    if (error.exit() == Exit::guard) suggest_renames(job_.feed, request, job_.out, false);
    throw;
  }

  void open_source() {
    binder_.reset();
    reader_.reset();
    read_.reset();
    source_.reset();
    source_ = anydelta::open_source(job_.batch.source);
    rules_ = resolve_rules();
    digests_ = digests_of(job_.settings, rules_, !job_.batch.name.empty());
    fit_rules_to_source();
    start_layout_ = job_.feed.layout;
    if (state_.full_read_due && !job_.behind_staged)
      start_layout_ = before_undone_renames(start_layout_, rules_.renamed, activation_.image());
    now_ = options_.as_of.value_or(source_->clock().value_or(system_time()));
  }

  RowRules resolve_rules() {
    const FeedSettings& settings = job_.settings;
    // A baseline must have the types and the key of the real source, or the first real run would differ in all rows.
    const auto real = options_.from && settings.source.connection ? anydelta::open_source(settings.source) : nullptr;
    Source& own = real ? *real : *source_;
    RowRules rules = settings.rules_for(own);
    own.keep_spelling(text_without_native_type(job_.feed.layout, rules));
    own.expect_columns(columns_still_wanted(job_.feed.layout, rules));
    declared_ = own.describe().value_or(Schema());
    if (real) rules.borrowed_types = declared_;
    rules.renamed.add(job_.batch.renamed);
    rules.blank_texts = job_.batch.blank_texts;
    if (!settings.name.empty()) rules.past = past_of(job_.feed, rules);
    return rules;
  }

  void fit_rules_to_source() {
    const Schema columns = source_->describe().value_or(Schema());
    rules_.source_columns = column_names(columns);
    for (const std::string& name : options_.added_by_targets) {
      if (rules_.columns.empty() && find_column(columns, name)) rules_.exclude.push_back(name);
    }
    if (!columns.empty()) rules_ = rules_.spelled_for(rules_.source_columns, job_.feed.layout);
    method_.require_fitting(rules_, columns);
    discretion_ = Discretion(rules_, job_.batch.source);
    const std::string& split_by = job_.settings.source.split_by;
    rules_.require_unmasked({split_by}, "`split_by` would put its values into statements. Leave that out");
    if (!split_by.empty() && !lists_column(rules_.key, split_by)) {
      throw_usage(
          "`split_by` must be a key column: a row that moved between two ranges during the read would look deleted");
    }
  }

  bool repairs() const { return !options_.where.empty(); }

  void prepare_repair(FeedState& state) const {
    method_.before_repair(state);
    Names tested;
    Predicate::parse(options_.where).collect_columns(tested);
    rules_.spelled_for(tested, job_.feed.layout).require_unmasked(tested, "--where cannot test it. Use --full");
    if (!state_.has_read() || state_.settings.is_edited(digests_)) {
      throw_usage(
          "a repair needs an image that was loaded under the present settings. Run the feed without --where first");
    }
    if (job_.behind_staged) throw_usage("a repair starts from the image. Activate the staged requests first");
  }

  FullReadCause why_full() const {
    const auto doubt = [](const char* words) { return FullReadCause{.kind = Cause::doubt, .words = words}; };
    if (state_.full_read_due) return state_.full_read_due;
    if (!state_.has_read()) return doubt("it is the initial load");
    if (state_.settings.is_edited(digests_)) return doubt(what_was_edited());
    if (options_.baseline) return doubt("it is a baseline");
    if (options_.full) return {.kind = Cause::reconcile, .words = "--full"};
    if (const auto columns = source_->describe(); columns && method_.reads_partly()) {
      Binder probe(rules_, start_layout_, types_edited());
      probe.open(std::make_shared<Header>(Header{.columns = *columns, .origin = "the source"}), {});
      probe.close(true);
      if (!probe.notes().empty()) return doubt(probe.gained_columns() ? kGainedColumn : kChangedColumns);
      if (rounds_key(rules_, *columns))
        return doubt("`types` makes the key a float, which may round two keys into one");
    }
    return method_.reconcile_due(state_, now_);
  }

  /// The digests also move when nobody has touched the project file.
  const char* what_was_edited() const {
    const Layout& stored = job_.feed.layout;
    const auto in_key = [&](size_t i) {
      return lists_column(rules_.key, rules_.renamed.among(stored.columns[i].name, rules_.key));
    };
    if (!job_.settings.key_given &&
        (stored.key.size() != rules_.key.size() || !std::ranges::all_of(stored.key, in_key)))
      return "the feed's key, which is the source's primary key, has changed";
    if (job_.settings.uses_variables) return "the feed's settings were edited, or a variable in them has another value";
    return "the feed's settings were edited";
  }

  bool types_edited() const {
    return state_.settings.types != digests_.types || state_.full_read_due.kind == Cause::foreign_baseline;
  }

  std::unique_ptr<Read> choose_read() const {
    if (repairs()) return repair(options_.where, job_.batch.source);
    auto read = options_.from ? snapshot()->read(job_.batch) : method_.read(job_.batch);
    return source_->may_skip() ? confirm_deletes(std::move(read)) : std::move(read);
  }

  /// Plans the read, and opens it as far as its header.
  void start_read(const FullReadCause& cause, Request& request) {
    read_ = choose_read();
    const ReadContext& context = context_.emplace(ReadContext{.source = *source_,
                                                              .rules = rules_,
                                                              .feed = job_.feed,
                                                              .image = activation_.image(),
                                                              .request = request,
                                                              .settings = digests_,
                                                              .now = now_,
                                                              .full_read_due = cause,
                                                              .everything = narrowed({}, {}, rules_),
                                                              .preview = job_.previewed_sql != nullptr,
                                                              .behind_staged = job_.behind_staged,
                                                              .allow_repeats = options_.allow_repeats});
    discretion_.guard([&] { plan_ = read_->plan(context); });
    request.kind = options_.baseline ? Request::Kind::baseline : plan_.kind;
    request.reason = plan_.reason;
    request.routine = plan_.routine;
    request.selection = cat(job_.batch.name, job_.batch.name.empty() ? "" : ": ", plan_.selection_text);
    request.scope = plan_.scope;
    request.in_sequence = plan_.in_sequence;
    if (plan_.moves_source && !plan_.in_sequence) job_.journal(request);
    const Selection selection = narrowed(plan_.selection, plan_, rules_);
    if (job_.previewed_sql != nullptr) *job_.previewed_sql = read_->explain(*source_, selection);
    // A reader that is open already, and has all rows, may be the only one there is.
    if (source_->selects()) reader_.reset();
    if (!reader_) open_reader(selection);
    look_ahead_for_masks(rules_, *reader_->header(), job_.batch.source);
    request.ordered = reader_->header()->ordered;
    binder_ = std::make_unique<Binder>(rules_, start_layout_, types_edited());
    binder_->open(reader_->header(), plan_.inspection);
    require_all_rows_for_new_masks();
  }

  void open_reader(const Selection& selection) {
    reader_ = discretion_.read([&] { return read_->open(*source_, selection); });
  }

  void require_all_rows_for_new_masks() const {
    if (!binder_->changed_masks() || plan_.scope.is_everywhere() || job_.feed.rows == 0) return;
    if (method_.reads_partly()) throw NeedsFullRead("a mask has changed");
    throw_usage(
        "`mask` or `mask_key` has changed, and this source holds only changes, so stored rows would stay as they are. "
        "Undo that, or load all rows into a feed of a new name and end this one with `anydelta retire --purge`");
  }

  /// Every row of the read and of those that follow it up. Once they are consumed, the request has what they showed.
  InboundStreams streams_into(Request& request) {
    return [this, &request](const auto& consume) {
      consume(rows_of_reader());
      while (auto selection = is_cut_short() ? std::nullopt : read_->follow_up()) {
        reader_.reset();
        open_reader(narrowed(std::move(*selection), plan_, rules_));
        consume(rows_of_reader());
      }
      close_read(request);
    };
  }

  Inbound rows_of_reader() {
    Inbound all = binder_->stream(*reader_);
    return job_.sample != nullptr ? job_.sample->start_of(std::move(all), *reader_->header()) : all;
  }

  bool is_cut_short() const { return job_.sample != nullptr && job_.sample->is_cut(); }

  void close_read(Request& request) {
    if (is_cut_short()) {
      request.scope = {.reach = Scope::Reach::nowhere};
    } else {
      source_->confirm_reads();
    }
    binder_->close(request.scope.is_everywhere());
    require_all_rows_for_new_masks();
    request.layout = binder_->layout();
    note_new_masks(job_.feed, request);
    note_new_exclusions(job_.feed, request, rules_.exclude);
    record_native_types(request.layout, declared_, rules_);
    for (const Names& notes : {source_->notes(), binder_->notes()})
      request.notes.insert(request.notes.end(), notes.begin(), notes.end());
    FeedState& state = request.state;
    state.settings = digests_;
    state.withheld = binder_->withheld();
    if (request.scope.is_everywhere()) {
      state.last_full = now_;
      state.full_read_due = {};
    } else if (!binder_->notes().empty()) {
      state.require_full_read(kChangedColumns);
    }
    if (options_.from) state.full_read_due = FullReadCause::of_foreign_baseline();
    job_.batch.mark_done(state);
  }

  /// The same resources, with progress that knows how far the reader is.
  Resources while_reading() const {
    Resources resources = options_.resources;
    if (resources.progress)
      resources.progress = [this](uint64_t rows, double) { options_.resources.progress(rows, reader_->share_done()); };
    return resources;
  }

  /// Rows go straight into the comparison unless they must be kept, or a key may come more than once.
  bool needs_spool(const Request& request) const {
    if (!options_.activate || job_.settings.keep_inbound || request.in_sequence) return true;
    const bool rows_may_leave = !request.scope.is_everywhere() && !rules_.where.empty();
    return !rules_.key.empty() && (rules_.on_duplicate != OnDuplicate::fail || rows_may_leave);
  }

  std::optional<FeedRecord> activate_directly(Request& request) {
    FeedRecord next =
        activation_.of_streams(request, Layout(binder_->layout()), streams_into(request), while_reading());
    read_->finish(request, job_.out);
    next.state = request.state;
    return next;
  }

  std::optional<FeedRecord> activate_through_spool(Request& request) {
    const Spooled spool = write_spool(
        streams_into(request), [&]() -> const Layout& { return request.layout; }, activation_.fold_rule(request),
        job_.out, while_reading());
    request.inbound = spool.id;
    request.counts.read = spool.read;
    read_->finish(request, job_.out);
    if (!options_.activate) return std::nullopt;
    if (plan_.moves_source && plan_.in_sequence && spool.rows > 0) {
      Request staged = request;
      staged.status = Request::Status::staged;
      staged.finished = staged.started;
      job_.journal(staged);
    }
    Resources silent = options_.resources;
    silent.progress = nullptr;
    return activation_.of_spool(request, silent);
  }

  ExtractionJob job_;
  const Method& method_;
  const RunOptions& options_;
  const FeedState& state_;
  Activation activation_;

  std::unique_ptr<Source> source_;
  RowRules rules_;
  Discretion discretion_;
  Layout start_layout_;
  SettingsDigests digests_;
  Micros now_ = 0;
  std::optional<ReadContext> context_;
  std::unique_ptr<Read> read_;
  ReadPlan plan_;
  std::unique_ptr<Reader> reader_;
  /// The columns of the feed's own source, if it can describe them.
  Schema declared_;
  std::unique_ptr<Binder> binder_;
};

}  // namespace

Selection narrowed(Selection selection, const ReadPlan& plan, const RowRules& rules) {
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
  selection.key = rules.key;
  // A command cannot be told the condition of a repair, and so must give all rows.
  selection.environment["ANYDELTA_KIND"] = plan.kind == Request::Kind::delta ? "delta" : "full";
  return selection;
}

std::unique_ptr<Extraction> local_extraction(ExtractionJob job) {
  return std::make_unique<LocalExtraction>(std::move(job));
}

}  // namespace anydelta
