#pragma once

#include "net/transport.h"

namespace anydelta {

/// Talks to one origin under a connection's logon, which it sends nowhere else. One thread uses it at a time.
class HttpSession {
 public:
  /// `url` stands in for the connection's own, which may have another scheme.
  HttpSession(ConnectionSettings settings, const std::string& url, std::optional<Micros> timeout);

  /// The connection's URL, with no query and no slash at the end.
  const Url& root() const { return root_; }
  /// Renews an expired token, follows redirects within the origin, and tries again after a pause while the server
  /// is busy. Returns any other status as it is.
  HttpReply send(HttpRequest request);
  /// A link as it may be stored: on our origin, and without the connection's `params`.
  /// Throws if it leads to some other service.
  Url localize(Url link) const;

 private:
  void renew_token();
  void authorize(HttpRequest& request);

  ConnectionSettings settings_;
  Url root_;
  Transport transport_;
  std::string token_;
  Micros renew_at_ = 0;
};

/// A reply's body for a message: short, printable, and with nothing of a web page but the fact.
std::string excerpt(const HttpReply& reply);

}  // namespace anydelta
