#pragma once

#include <map>
#include <memory>

#include "net/connection.h"
#include "net/url.h"

namespace anydelta {

/// After decompression. A page of 10,000 rows takes a few megabytes.
constexpr size_t kMaxReplyBytes = size_t{256} << 20U;

struct HttpRequest {
  std::string method = "GET";
  Url url;
  std::map<std::string, std::string> headers;
  std::string body;
};

struct HttpReply {
  long status = 0;
  /// The URL that answered.
  Url url;
  /// Their names are in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
  std::optional<Micros> retry_after;
  /// The server's clock, to the second.
  std::optional<Micros> date;

  bool ok() const { return status >= 200 && status < 300; }
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

/// Single exchanges over a kept connection, with cookies and verified TLS. It follows no redirect.
/// One thread uses it at a time.
class Transport {
 public:
  /// `timeout` bounds connecting and each wait for bytes; ten minutes if unset.
  Transport(const WebSettings& settings, std::optional<Micros> timeout);

  /// Returns whatever status the server sent. Throws if the reply is cut short or too large.
  HttpReply exchange(const HttpRequest& request);

 private:
  WebSettings settings_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace anydelta
