#pragma once

#include "base/error.h"
#include "net/session.h"
#include "sources/odata/metadata.h"
#include "sources/odata/page.h"

namespace anydelta {

/// A request that the service turned down.
class ServiceError : public Error {
 public:
  ServiceError(const std::string& message, long status, int sac_number)
      : Error(Exit::fault, message), status_(status), sac_number_(sac_number) {}

  long status() const { return status_; }
  /// Whether the link that was followed no longer exists.
  bool is_gone() const { return status_ == 404 || status_ == 410 || sac_number_ == 1214 || sac_number_ == 1215; }

 private:
  long status_;
  int sac_number_;
};

/// One OData service under a connection's logon. One thread uses it at a time.
class Service {
 public:
  /// A row of a small collection, by property name; NULL is empty.
  using Record = std::map<std::string, std::string>;

  /// `path` leads from the connection's URL to the service's root, and may be empty.
  Service(const ConnectionSettings& connection, const std::string& path, std::optional<Micros> timeout);

  const Url& root() const { return root_; }
  /// `resource` is not yet percent-encoded.
  Url url_of(const std::string& resource) const;
  /// The root of SAP Analytics Cloud's Data Export Service, if this is part of one.
  const std::optional<Url>& sac_root() const { return sac_root_; }
  const HttpSession& session() const { return session_; }

  /// Read on first use.
  const Metadata& metadata();
  /// The service's clock when it sent the metadata.
  std::optional<Micros> clock() const { return clock_; }
  /// Throws, naming the nearest, for an unknown set.
  const EntitySet& entity_set(const std::string& name);

  /// These throw a ServiceError for any status but success. `prefer` is the header of that name.
  HttpReply get(Url url, const std::string& prefer = {});
  void remove(const Url& url);
  /// All pages of a collection.
  std::vector<Record> list(const Url& url);

 private:
  HttpReply send(HttpRequest request);

  HttpSession session_;
  Url root_;
  std::optional<Url> sac_root_;
  std::optional<Metadata> metadata_;
  std::optional<Micros> clock_;
};

/// Throws the service's own words, with what they mean and what to do.
[[noreturn]] void throw_service_error(const HttpReply& reply);

}  // namespace anydelta
