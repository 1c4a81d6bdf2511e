#include "sources/odata/service.h"

#include <set>

namespace anydelta {

Service::Service(const ConnectionSettings& connection, const std::string& path, std::optional<Micros> timeout)
    : session_(connection, connection.url, timeout), root_(session_.root()) {
  if (!path.empty()) root_ = url_of(path);
  constexpr std::string_view mark = "/api/v1/dataexport";
  if (const size_t at = root_.path.find(mark); at != std::string::npos) {
    sac_root_ = root_;
    sac_root_->path.resize(at + mark.size());
  }
}

Url Service::url_of(const std::string& resource) const {
  Url url = root_;
  url.path += '/' + percent_encode(resource, "$/(),=':");
  return url;
}

HttpReply Service::send(HttpRequest request) {
  request.headers.emplace("Accept", "application/json");
  request.headers["OData-MaxVersion"] = "4.01";
  if (sac_root_) request.headers["x-sap-sac-custom-auth"] = "true";
  return session_.send(std::move(request));
}

HttpReply Service::get(Url url, const std::string& prefer) {
  if (metadata_ && metadata_->v2) url.add_option("$format", "json");
  HttpRequest request{.url = std::move(url)};
  if (!prefer.empty()) request.headers["Prefer"] = prefer;
  HttpReply reply = send(std::move(request));
  if (!reply.ok()) throw_service_error(reply);
  return reply;
}

void Service::remove(const Url& url) {
  Url token_source = url_of("");
  if (sac_root_) token_source = sac_root_->resolve("csrf");
  for (int tries = 0;; ++tries) {
    const std::string token =
        send({.url = token_source, .headers = {{"x-csrf-token", "fetch"}}}).header("x-csrf-token");
    const HttpReply reply = send({.method = "DELETE", .url = url, .headers = {{"x-csrf-token", token}}});
    if (reply.ok()) return;
    if (reply.status != 403 || lower(reply.header("x-csrf-token")) != "required" || tries > 0)
      throw_service_error(reply);
  }
}

const Metadata& Service::metadata() {
  if (metadata_) return *metadata_;
  const HttpReply reply = send({.url = url_of("$metadata"), .headers = {{"Accept", "application/xml"}}});
  if (!reply.ok()) throw_service_error(reply);
  clock_ = reply.date;
  return metadata_.emplace(Metadata::parse(reply.body, reply.url.shown()));
}

const EntitySet& Service::entity_set(const std::string& name) {
  if (const EntitySet* set = metadata().find(name)) return *set;
  Names known;
  for (const EntitySet& set : metadata().sets) known.push_back(set.name);
  throw_fault(root_.shown(), " has no entity set ", shown(name),
              known.empty() ? "" : ". The nearest is " + shown(nearest(name, known)),
              ". `anydelta discover` lists them");
}

std::vector<Service::Record> Service::list(const Url& url) {
  std::vector<Record> records(1);
  std::set<std::string> followed;
  for (std::optional<Url> next = url; next;) {
    if (!followed.insert(next->text()).second) throw_fault(url.shown(), ": its pages lead in a circle");
    Page page(get(*next));
    page.for_each_entity([&](std::string_view name, Cell value) { records.back().emplace(name, value.value_or("")); },
                         [&] { records.emplace_back(); });
    next = page.next_link();
  }
  records.pop_back();
  return records;
}

}  // namespace anydelta
