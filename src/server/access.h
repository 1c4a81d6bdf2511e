#pragma once

#include <mutex>

#include "base/clock.h"
#include "server/http.h"

namespace anydelta {

/// Either may be empty.
struct Tokens {
  std::string full;
  std::string read_only;
};

/// Decides who may read and who may act. Safe to share between threads.
class Access {
 public:
  /// Throws a usage error for a short token, and for none unless the server listens on loopback.
  Access(Tokens tokens, bool on_loopback);

  /// Throws 429 if the peer has sent too many requests.
  void count(const ServerRequest& request) { spend(request.peer, 1); }
  /// Throws unless the request may read. Returns whether it may also act, or could after logging on.
  bool require_reader(const ServerRequest& request);
  /// Throws unless the request may act, and comes from our own page or from no browser.
  void require_actor(const ServerRequest& request);

 private:
  enum class Role : uint8_t { nobody, reader, actor };
  struct Allowance {
    double left;
    Micros at;
  };

  Role role_of(const ServerRequest& request);
  bool is_local(const ServerRequest& request) const;
  void spend(const std::string& peer, double cost);

  Tokens tokens_;
  bool on_loopback_;
  std::mutex mutex_;
  std::map<std::string, Allowance> allowances_;
};

}  // namespace anydelta
