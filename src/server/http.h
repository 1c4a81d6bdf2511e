#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/error.h"

namespace anydelta {

struct ServerRequest {
  std::string method;
  /// Decoded, with no empty segment at the end.
  Names path;
  /// Decoded.
  std::map<std::string, std::string> query;
  /// By lower-case name. Repeated headers are joined with commas.
  std::map<std::string, std::string> headers;
  std::string body;
  std::string peer;
  bool tls = false;

  /// Fills `path` and `query` from the target as it was sent.
  void set_target(std::string_view target);
  /// Both are empty if there is no such thing.
  std::string header(const std::string& name) const;
  std::string option(const std::string& name) const;
  /// Throws for an option that is there and is no count.
  std::optional<int64_t> count(const std::string& name) const;
};

struct ServerReply {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  std::map<std::string, std::string> headers;
  /// In place of `body`. If it throws, the connection is cut, so that the client cannot take a part for the whole.
  std::function<void(const std::function<void(std::string_view)>&)> stream;
};

class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

template <typename... Parts>
[[noreturn]] void reject(int status, const Parts&... parts) {
  throw HttpError(status, cat(parts...));
}

/// In the form that OData prescribes, which serves all other routes too.
ServerReply error_reply(int status, std::string_view message);

}  // namespace anydelta
