#pragma once

#include "sources/odata/service.h"
#include "sources/source.h"

namespace anydelta {

/// An entity set. Its reads open no subscription, unless `track` says so.
class ODataSource final : public Source {
 public:
  explicit ODataSource(SourceSettings settings);

  bool selects() const override { return true; }
  std::optional<Schema> describe() override { return set_.columns(); }
  std::optional<Micros> clock() override { return service_.clock(); }
  Names catalogue_key() override;
  std::string explain(const Selection& selection) override;
  std::unique_ptr<Reader> read(const Selection& selection) override;
  /// Keeps the URL short.
  size_t tests_per_read() const override { return 40; }
  /// ODP pages through a finished extract.
  bool may_skip() const override { return !set_.is_odp(); }
  bool may_have_skipped() const override { return may_skip() && pages_ > 1; }
  /// The same for any read so far.
  bool may_ever_have_skipped() const { return skipped_before_ || may_have_skipped(); }
  Names notes() const override { return notes_; }

  /// Makes the next read subscribe to changes, or with a `link` read the changes since. The rows of a delta end in
  /// `kChangeColumn`. `deciding` are the columns of the feed's `where`, `ignored` those of its `ignore`, and `key` is
  /// its key.
  void track(const std::string& link, Names deciding, Names ignored, Names key);
  /// Whether a subscription leaves out a part of the `$filter` that a plain read sends.
  bool subscribes_more_widely(const Selection& selection, const Names& key) const;
  /// After a tracked read: the link for the changes after it; empty if the service gave none.
  const std::string& next_link() const { return next_link_; }
  /// Changes when the settings point at another service or logon, to which earlier links mean nothing.
  std::string identity() const;

  Service& service() { return service_; }
  const EntitySet& entity_set() const { return set_; }

 private:
  class PageReader;
  struct Tracking {
    std::string link;
    Names deciding;
    Names ignored;
    Names key;
  };

  std::vector<Property> properties_for(const Selection& selection) const;
  Selection as_subscribed(Selection selection, const Names& key) const;
  Url first_url(const Selection& selection, const std::optional<Tracking>& tracking) const;

  SourceSettings settings_;
  Service service_;
  const EntitySet& set_;
  bool v2_;
  std::optional<Tracking> tracking_;
  bool takes_filters_ = true;
  uint64_t pages_ = 0;
  bool skipped_before_ = false;
  std::string next_link_;
  Names notes_;
};

}  // namespace anydelta
