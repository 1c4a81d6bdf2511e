#pragma once

#include <memory>
#include <optional>

#include "compare/binder.h"
#include "sources/source.h"
#include "store/image.h"
#include "store/records.h"

namespace anydelta {

/// What a read may know when it is planned. It stays valid while the read lives.
struct ReadContext {
  Source& source;
  const RowRules& rules;
  /// The feed before the read, with the state and layout that staged requests will leave.
  const FeedRecord& feed;
  const Image& image;
  const Request& request;
  /// The settings as they are now; `feed.state.settings` has those of the last read.
  SettingsDigests settings;
  /// The source's clock, or else ours.
  Micros now;
  /// Why this read must be full, if it must.
  FullReadCause full_read_due;
  /// What a full read would ask the source for.
  Selection everything;
  /// Nothing may change in the source.
  bool preview;
  /// Staged requests will change the image before this one is activated.
  bool behind_staged;
  /// The user vouches that rows which look like earlier ones are to be applied.
  bool allow_repeats;
};

struct ReadPlan {
  /// As in Request.
  Request::Kind kind = Request::Kind::delta;
  std::string reason;
  bool routine = false;
  std::string selection_text;
  Scope scope;
  Selection selection;
  Inspection inspection;
  /// The rows are changes that apply in order, not current rows.
  bool in_sequence = false;
  /// Reading changes what the source will give next time, so the plan is recorded before the read, and the rows of a
  /// delta are staged before they are compared.
  bool moves_source = false;
};

ReadPlan full_read(std::string reason);

/// One request's read. It decides which rows come; the comparison with the image decides what changed. The engine
/// calls these in the order in which they stand.
class Read {
 public:
  virtual ~Read() = default;
  virtual ReadPlan plan(const ReadContext& context) = 0;
  /// The statements behind `open`, for people.
  virtual std::string explain(Source& source, const Selection& selection) { return source.explain(selection); }
  virtual std::unique_ptr<Reader> open(Source& source, const Selection& selection) { return source.read(selection); }
  /// Asked after each selection has been fully inspected: one more to open in the same snapshot, if any.
  virtual std::optional<Selection> follow_up() { return std::nullopt; }
  /// Sets the request's `state` and adds notes. If the rows were spooled, they are in `folder` as `request.inbound`.
  virtual void finish(Request& /*request*/, const DataFolder& /*folder*/) {}
  /// May add notes once the request's changes are known.
  virtual void review(Request& /*request*/, const DataFolder& /*folder*/) {}
  /// Tells the source that the request is active. A crash may keep it from being called, so the next read must not
  /// depend on it.
  virtual void acknowledge(const Request& /*request*/) {}
};

/// Passes every step on, for a read that adds to another.
class ForwardingRead : public Read {
 public:
  explicit ForwardingRead(std::unique_ptr<Read> inner) : inner_(std::move(inner)) {}
  ReadPlan plan(const ReadContext& context) override { return inner_->plan(context); }
  std::string explain(Source& source, const Selection& wanted) override { return inner_->explain(source, wanted); }
  std::unique_ptr<Reader> open(Source& source, const Selection& wanted) override {
    return inner_->open(source, wanted);
  }
  std::optional<Selection> follow_up() override { return inner_->follow_up(); }
  void finish(Request& request, const DataFolder& folder) override { inner_->finish(request, folder); }
  void review(Request& request, const DataFolder& folder) override { inner_->review(request, folder); }
  void acknowledge(const Request& request) override { inner_->acknowledge(request); }

 private:
  std::unique_ptr<Read> inner_;
};

}  // namespace anydelta
