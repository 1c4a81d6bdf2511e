#include "sources/odata/odata_source.h"

#include <array>
#include <future>
#include <set>
#include <utility>

#include "rows/covering.h"
#include "rows/json.h"
#include "sources/odata/entities.h"
#include "sources/odata/odp.h"

namespace anydelta {
namespace {

/// An `entity` may have a path in front, so that one connection serves many models.
std::string path_of(const std::string& entity) {
  const size_t slash = entity.rfind('/');
  return slash == std::string::npos ? "" : entity.substr(0, slash);
}

std::string filter_of(const Selection& selection, const EntitySet& set, bool v2) {
  const Schema columns = set.columns();
  const auto spell = [&](const Column& column, const Predicate& bound, bool negated) -> std::string {
    const Property& property = set.properties[bound.index];
    if (!property.filterable) return {};
    // SAP's services show an initial value as null or as empty, and need not select it that way.
    if (bound.test == Predicate::Test::is_null) return {};
    constexpr std::array signs{" eq ", " ne ", " lt ", " le ", " gt ", " ge "};
    Names tests;
    for (const auto& literal : bound.literals) {
      const std::string value = odata_literal(literal.text, property, v2);
      if (value.empty()) return {};
      tests.push_back(cat(column.name, signs.at(comparison_of(bound.test, negated)), value));
    }
    return tests.size() == 1 ? tests.front() : cat('(', join(tests, negated ? " and " : " or "), ')');
  };
  Names parts{covering_condition(selection.where, columns, selection.retyped, false, spell),
              covering_condition(selection.range, columns, {}, true, spell)};
  std::erase(parts, "");
  return join(parts, " and ");
}

}  // namespace

/// Downloads one page ahead of the one that is decoded.
class ODataSource::PageReader final : public Reader {
 public:
  PageReader(ODataSource& source, const Selection& selection, std::optional<Tracking> tracking)
      : source_(source),
        service_(source.service_),
        tracking_(std::move(tracking)),
        delta_(tracking_ && !tracking_->link.empty()),
        prefer_(cat(tracking_ ? "odata.track-changes, " : "", "odata.maxpagesize=", source.settings_.page_size)),
        decoder_(source.set_, source.properties_for(selection), delta_, source.v2_) {
    if (tracking_ && source.set_.is_odp()) odp_.emplace(service_, source.set_, tracking_->link);
    if (delta_) {
      decoder_.complete_rows_with(tracking_.value().deciding, tracking_.value().ignored,
                                  [this](const std::string& key, const auto& member) { fetch_entity(key, member); });
    }
    page_ = delta_ ? follow_delta_link() : start(selection);
  }

  HeaderPtr header() override { return decoder_.header(); }

  std::unique_ptr<Chunk> next() override {
    while (page_ || ahead_.valid()) {
      const std::unique_ptr<Page> page = page_ ? std::move(page_) : ahead_.get();
      ++source_.pages_;
      const std::optional<Url> link = page->next_link();
      const bool more = link && !is_odp_delta_link(*link);
      if (more) ahead_ = std::async(std::launch::async, [this, url = *link] { return follow_next_link(url); });
      PackedRows rows = decoder_.decode(*page);
      entities_ += rows.size();
      if (!more && tracking_) finish_tracking(link ? link : page->delta_link());
      if (!rows.empty()) return make_chunk(header(), std::move(rows));
    }
    return nullptr;
  }

 private:
  std::unique_ptr<Page> fetch(const Url& url) {
    HttpReply reply = service_.get(url, prefer_);
    if (!seen_.insert(hash64(reply.body, hash64(url.text()))).second)
      throw_fault(url.shown(), ": its pages lead in a circle. Report that to the service's owner");
    return std::make_unique<Page>(std::move(reply));
  }

  std::unique_ptr<Page> start(const Selection& selection) {
    const Url url = source_.first_url(selection, tracking_);
    try {
      return fetch(url);
    } catch (const ServiceError& error) {
      if (!url.option("$filter") || (error.status() != 400 && error.status() != 501)) throw;
      source_.takes_filters_ = false;
      auto page = fetch(source_.first_url(selection, tracking_));
      source_.notes_.push_back(cat("the service refused the $filter, so all rows were read: ", error.what()));
      return page;
    }
  }

  std::unique_ptr<Page> follow_delta_link() {
    try {
      return fetch(Url::parse(tracking_.value().link));
    } catch (const ServiceError& error) {
      // Gateway has no fixed status for a token that it has dropped.
      if (!error.is_gone() && !(odp_ && error.status() == 400)) throw;
      throw NeedsFullRead(cat("the delta link has expired (status ", error.status(), ')'));
    }
  }

  std::unique_ptr<Page> follow_next_link(const Url& url) {
    try {
      return fetch(url);
    } catch (const ServiceError& error) {
      if (!error.is_gone()) throw;
      if (delta_) throw NeedsFullRead("a page of the delta has expired");
      throw TransientError(cat(url.shown(), ": a page expired before it was read. Run again"));
    }
  }

  void fetch_entity(const std::string& key, const Page::VisitMember& member) {
    if (ahead_.valid()) ahead_.wait();
    Url url = service_.url_of(source_.set_.name);
    url.path += percent_encode(key, "(),='");
    try {
      const std::string body = service_.get(url).body;
      JsonParser().read_object(body, [&](std::string_view name, Cell value, bool) {
        if (name != "d" || !source_.v2_) return member(name, value);
        JsonParser().read_object(value.value_or(""),
                                 [&](std::string_view inner, Cell cell, bool) { member(inner, cell); });
      });
    } catch (const ServiceError& error) {
      throw NeedsFullRead(cat("a partial row could not be fetched whole (status ", error.status(), ')'));
    }
  }

  void finish_tracking(std::optional<Url> link) {
    if (!link && odp_) link = odp_->new_link();
    if (link) {
      source_.next_link_ = service_.session().localize(*link).text();
    } else if (delta_ && entities_ == 0) {
      source_.next_link_ = tracking_.value().link;
    }
  }

  ODataSource& source_;
  Service& service_;
  std::optional<Tracking> tracking_;
  bool delta_;
  std::string prefer_;
  EntityDecoder decoder_;
  std::optional<OdpQueue> odp_;
  std::set<uint64_t> seen_;
  uint64_t entities_ = 0;
  std::unique_ptr<Page> page_;
  /// Last, so that a download has ended before anything that it uses is destroyed.
  std::future<std::unique_ptr<Page>> ahead_;
};

ODataSource::ODataSource(SourceSettings settings)
    : settings_(std::move(settings)),
      service_(settings_.connection.value(), path_of(settings_.table), settings_.timeout),
      set_(service_.entity_set(settings_.table.substr(settings_.table.rfind('/') + 1))),
      v2_(service_.metadata().v2) {
  check_column_names(set_.columns(), set_.name);
}

Names ODataSource::catalogue_key() {
  // ODP may declare every property as the key, measures and control properties included.
  const bool believable =
      !set_.is_odp() || (!lists_column(set_.key, set_.change_mode) && set_.key.size() < set_.properties.size());
  return believable ? set_.key : Names();
}

std::vector<Property> ODataSource::properties_for(const Selection& selection) const {
  std::vector<Property> wanted;
  for (Property property : set_.properties) {
    const std::string& name = property.column.name;
    const bool chosen = (selection.only_columns.empty() || lists_column(selection.only_columns, name)) &&
                        !lists_column(selection.unwanted_columns, name);
    if (!chosen && !lists_column(set_.key, name)) continue;
    // `types` has the last word on how many digits a value may have.
    Type& type = property.column.type;
    if (lists_column(selection.retyped, name) && type.is_exact_number()) type = {.kind = Kind::decimal};
    if (lists_column(selection.retyped, name) && type.scale > 0) type.scale = 9;
    wanted.push_back(std::move(property));
  }
  return wanted;
}

/// A subscription applies its `$filter` to each change as that is sent. A delete may hold nothing but the key, and a
/// row that leaves the filter need not be sent at all. So only the key, which stays with an entity, may be tested.
Selection ODataSource::as_subscribed(Selection selection, const Names& key) const {
  for (const Column& column : set_.columns()) {
    const bool stays = lists_column(key, column.name) && (set_.is_odp() || lists_column(set_.key, column.name));
    if (!stays) selection.retyped.push_back(column.name);
  }
  return selection;
}

bool ODataSource::subscribes_more_widely(const Selection& selection, const Names& key) const {
  return filter_of(as_subscribed(selection, key), set_, v2_) != filter_of(selection, set_, v2_);
}

Url ODataSource::first_url(const Selection& selection, const std::optional<Tracking>& tracking) const {
  Url url = service_.url_of(set_.name);
  Names names;
  for (const Property& property : properties_for(selection)) names.push_back(property.column.name);
  if (names.size() < set_.properties.size()) {
    names.insert(names.end(), {set_.change_mode, set_.entity_counter});
    std::erase(names, "");
    url.add_option("$select", join(names, ","));
  }
  const std::string filter = filter_of(tracking ? as_subscribed(selection, tracking->key) : selection, set_, v2_);
  if (takes_filters_ && !filter.empty()) url.add_option("$filter", filter);
  if (service_.sac_root()) url.add_option("pagesize", cat(settings_.page_size));
  return url;
}

std::string ODataSource::explain(const Selection& selection) {
  return "GET " + percent_decode(first_url(selection, tracking_).text()).value_or("");
}

std::unique_ptr<Reader> ODataSource::read(const Selection& selection) {
  skipped_before_ = may_ever_have_skipped();
  pages_ = 0;
  return std::make_unique<PageReader>(*this, selection, std::exchange(tracking_, std::nullopt));
}

void ODataSource::track(const std::string& link, Names deciding, Names ignored, Names key) {
  next_link_.clear();
  tracking_ = {.link = link, .deciding = std::move(deciding), .ignored = std::move(ignored), .key = std::move(key)};
}

std::string ODataSource::identity() const {
  const ConnectionSettings& connection = settings_.connection.value();
  Names parts{service_.url_of(set_.name).text(), Url::parse(connection.url).option("sap-client").value_or(""),
              lower(connection.user), connection.web.client_id};
  if (connection.web.params.contains("sap-client")) parts[1] = connection.web.params.at("sap-client");
  return to_hex(hash128(pack_strings(parts)));
}

}  // namespace anydelta
