#include <algorithm>
#include <atomic>

#include "methods/odata/link_state.h"
#include "methods/registry.h"
#include "sources/odata/entities.h"
#include "sources/odata/odata_source.h"
#include "sources/odata/odp.h"
#include "sources/odata/sac.h"

namespace anydelta {
namespace {

using Paging = LinkState::Paging;

constexpr std::string_view kDeletedWhilePaging =
    "rows may have been deleted while the last full read was paging, which can hide others";

void drop_unless_gone(Service& service, const std::string& subscription) try {
  drop_sac_subscription(service, sac_model_of(service).value(), subscription);
} catch (const ServiceError& error) {
  if (!error.is_gone()) throw;
}

/// A delta tells neither the former value of another key, nor which other entities share it. ODP's own key is no
/// business key.
bool is_other_key(const Names& key, const EntitySet& set) {
  return !set.is_odp() && !set.key.empty() &&
         (key.size() != set.key.size() ||
          std::ranges::any_of(key, [&](const std::string& name) { return !lists_column(set.key, name); }));
}

class ChangeReader final : public Inspector {
 public:
  ChangeReader(const ReadContext& context, const Schema& typed, std::atomic<bool>& saw_delete)
      : context_(context), saw_delete_(saw_delete) {
    for (const size_t i : context.feed.layout.key)
      key_.push_back(require_column(typed, context.feed.layout.columns[i].name, "`key`"));
  }

  RowMode judge(Cells raw, Cells typed) override {
    if (std::ranges::any_of(key_, [&](size_t i) { return typed[i] == kAbsent; }))
      throw NeedsFullRead("a row of the delta does not carry the feed's `key`");
    switch (static_cast<EntityChange>(raw.back().value().front())) {
      case EntityChange::whole:
        return RowMode::put;
      case EntityChange::partial:
        return RowMode::patch;
      case EntityChange::deleted:
        saw_delete_ = true;
        return RowMode::remove;
      case EntityChange::addition:
        if (context_.rules.measures.empty())
          throw NeedsFullRead("a row adds to amounts, and the feed lists no `measures`");
        if (is_repaired_) throw NeedsFullRead("a row adds to amounts, which a repair may have brought already");
        return RowMode::add;
      case EntityChange::other_reading:
        if (is_stored(typed)) throw NeedsFullRead("an entity id with a % in it can be read in two ways");
        return RowMode::skip;
      default:
        // The after image that follows overwrites anyway.
        return RowMode::skip;
    }
  }

 private:
  bool is_stored(Cells typed) const {
    std::string identity;
    for (const size_t i : key_) append_cell(identity, typed[i]);
    Segment::Cursor cursor;
    Row stored;
    return context_.image.find(identity, context_.feed.layout, cursor, stored) != kNoRow;
  }

  const ReadContext& context_;
  std::atomic<bool>& saw_delete_;
  bool is_repaired_ = !load_state<LinkState>(context_.feed.state).repaired.empty();
  std::vector<size_t> key_;
};

class LinkRead final : public Read {
 public:
  ReadPlan plan(const ReadContext& context) override {
    context_ = &context;
    source_ = &dynamic_cast<ODataSource&>(context.source);
    if (source_->service().sac_root() && source_->entity_set().name == "FactDataDifference")
      throw_usage(R"(read FactData instead: anydelta works out the differences, and shape = "additive" delivers them)");
    if (context.rules.key.empty())
      throw_usage("the service declares no key that a change could be matched by. Set `key` to the business key");
    state_ = load_state<LinkState>(context.feed.state);
    const bool same_service = state_.service == source_->identity();
    if (same_service) link_ = state_.link;
    std::string reason = context.full_read_due.words;
    if (reason.empty() && link_.empty())
      reason = same_service ? "there is no delta link" : "the service or the logon is another";
    if (reason.empty() && state_.paging == Paging::suspect) reason = kDeletedWhilePaging;
    if (reason.empty() && state_.filtered_by.empty() &&
        source_->subscribes_more_widely(context.everything, context.rules.key))
      reason = "the subscription filters by more than the key, which can hide deletes, so a new one replaces it";
    if (reason.empty() && is_other_key(context.rules.key, source_->entity_set()))
      reason = "`key` is not the service's own key, by which a delta names its rows";
    if (context.preview) return full_read("a dry run follows no delta link, so it compares all rows");

    Names deciding;
    Predicate::parse(context.rules.where).collect_columns(deciding);
    full_ = !reason.empty();
    source_->track(full_ ? "" : link_, deciding, context.rules.ignore, context.rules.key);
    ReadPlan plan = full_read(reason);
    if (!full_) {
      plan = {.reason = "the service tracks changes",
              .selection_text = "the changes since the last delta link",
              .inspection = {.control_columns = {std::string(kChangeColumn)}, .partial = true},
              .in_sequence = true};
      plan.inspection.start = [this](const Chunk&, const Schema& typed) {
        return std::make_unique<ChangeReader>(*context_, typed, saw_delete_);
      };
    }
    plan.moves_source = true;
    return plan;
  }

  void finish(Request& request, const DataFolder& /*folder*/) override {
    if (context_->preview) return;
    if (source_->next_link().empty() && full_) {
      throw_fault("the service sent no delta link, so it does not track changes of ", source_->entity_set().name,
                  R"(. Use method = "snapshot")");
    }
    if (source_->next_link().empty())
      request.notes.emplace_back("the service sent no new link, so the next read is full");
    LinkState next{.link = source_->next_link(), .service = source_->identity(), .filtered_by = "key"};
    // A second full read is trusted, since it would have to pass over the very same row.
    if (full_ && source_->may_ever_have_skipped() && state_.paging != Paging::suspect)
      next.paging = Paging::unconfirmed;
    if (!full_ && state_.paging == Paging::unconfirmed && saw_delete_) {
      next.paging = Paging::suspect;
      request.notes.push_back(cat("the next read is full: ", kDeletedWhilePaging));
    }
    save_state(next, request.state);
  }

  /// A tenant allows only so many subscriptions, so one that a full read has replaced is dropped.
  void acknowledge(const Request& /*request*/) override {
    if (full_ && !link_.empty() && source_->service().sac_root())
      drop_unless_gone(source_->service(), state_.subscription());
  }

 private:
  const ReadContext* context_ = nullptr;
  ODataSource* source_ = nullptr;
  LinkState state_;
  /// Empty unless it is of this service.
  std::string link_;
  bool full_ = true;
  std::atomic<bool> saw_delete_ = false;
};

class DeltaLinks final : public Method {
 public:
  DeltaLinks(const Setting& table, const FeedOutline& feed) : Method(table) {
    if (!feed.source.may_be_odata())
      required(table, "method").reject("the method odata needs a source with `connection` and `entity`");
  }
  MethodMeaning meaning(const RowRules& /*rules*/) const override { return {.number = 5}; }
  std::unique_ptr<Read> read(const Batch& /*batch*/) const override { return std::make_unique<LinkRead>(); }

  void require_fitting(const RowRules& rules, const Schema& /*columns*/) const override {
    rules.require_unmasked(rules.key, R"(a delta link, which is stored, may hold keys. Use method = "snapshot")");
  }

  void before_repair(FeedState& state) const override {
    auto link = load_state<LinkState>(state);
    link.repaired = "yes";
    save_state(link, state);
  }
  void after_failed(const Request& request, FeedState& state) const override {
    if (state.has_read() && (request.kind == Request::Kind::full || request.kind == Request::Kind::baseline))
      state.require_full_read("a full read failed, and may have ended the earlier subscription");
  }
  void uninstall(const FeedOutline& feed, FeedRecord& stored, bool /*purge*/, Names& done) const override {
    const auto state = load_state<LinkState>(stored.state);
    if (state.link.empty()) return;
    ODataSource source(feed.source);
    if (state.service != source.identity()) return;
    if (source.service().sac_root()) drop_unless_gone(source.service(), state.subscription());
    if (source.entity_set().is_odp()) end_odp_subscription(source.service(), source.entity_set());
    save_state(LinkState{.service = state.service}, stored.state);
    done.emplace_back("ended its subscription");
  }

  /// The full read that follows must know the present subscription, in order to end it.
  FeedState after_rollback(const FeedState& present, const FeedState& /*then*/) const override { return present; }
};

}  // namespace

MethodKind odata_kind() { return {.name = "odata", .settings = {"reconcile_every"}, .make = make_method<DeltaLinks>}; }

std::string LinkState::subscription() const {
  if (link.empty()) return {};
  const Url url = Url::parse(link);
  const std::string id = url.option("deltaid").value_or(odp_token_of(url));
  return id.empty() ? link : id;
}

bool follows_delta_links(const Method& method) { return dynamic_cast<const DeltaLinks*>(&method) != nullptr; }

}  // namespace anydelta
