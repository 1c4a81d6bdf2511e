#pragma once

#include "server/http.h"

namespace anydelta {

struct ListenAddress {
  /// Without the brackets of an IPv6 address.
  std::string host;
  int port = 0;

  /// Reads HOST:PORT. Throws a usage error.
  static ListenAddress parse(const std::string& text);
};

/// Whether a name or an address, with or without brackets, can only mean this machine.
bool is_loopback(std::string_view host);

/// A bound socket that speaks HTTP, or with a certificate and its key HTTPS.
class Listener {
 public:
  using Handler = std::function<ServerReply(const ServerRequest&)>;

  /// `handler` runs on many threads, and must not throw.
  Listener(const ListenAddress& address, const std::string& certificate, const std::string& key, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Stops listening, and waits for the replies that have begun.
  ~Listener();

  /// With the port that was chosen for port 0.
  const std::string& url() const { return url_; }

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::string url_;
};

}  // namespace anydelta
