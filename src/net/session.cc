#include "net/session.h"

#include <algorithm>

#include "base/error.h"
#include "base/signals.h"
#include "rows/json.h"

namespace anydelta {
namespace {

constexpr int kMostTries = 6;
constexpr int kMostRedirects = 5;
/// A server that asks for a longer wait, in all, is better asked again by the next run.
constexpr Micros kLongestWait = 15 * kMinute;

std::string basic_authorization(const std::string& user, const std::string& password) {
  const std::string encoded = to_base64(cat(user, ':', password));
  hide_secret(encoded);
  return "Basic " + encoded;
}

/// Counts the tries of one request.
class Backoff {
 public:
  /// Pauses and returns true if the reply says to come back. Throws once it has said so too often.
  bool waits_after(const HttpReply& reply) {
    const bool working = reply.status == 202 && reply.retry_after;
    if (!working && reply.status != 429 && (reply.status < 500 || reply.status == 501)) return false;
    const Micros pause = std::max(reply.retry_after.value_or((kSecond / 4) << tries_), working ? kSecond / 4 : 0);
    waited_ += pause;
    if ((!working && ++tries_ == kMostTries) || waited_ > kLongestWait) {
      throw TransientError(cat(reply.url.shown(), " still answers ", reply.status, ": ", excerpt(reply),
                               reply.retry_after ? ". It asks for a wait of " + describe_duration(pause) : "",
                               ". Try again later", reply.status == 500 ? ", or with a lower `page_size`" : ""));
    }
    pause_before_retry(pause);
    return true;
  }

 private:
  int tries_ = 0;
  Micros waited_ = 0;
};

}  // namespace

std::string excerpt(const HttpReply& reply) {
  const std::string_view body = trim(reply.body);
  if (body.empty()) return "no text";
  if (reply.header("content-type").starts_with("text/html")) return "a web page";
  // A secret that is cut in two would no longer be recognized.
  return printable(redact(body.substr(0, 64 << 10)).substr(0, 300));
}

HttpSession::HttpSession(ConnectionSettings settings, const std::string& url, std::optional<Micros> timeout)
    : settings_(std::move(settings)), transport_(settings_.web, timeout), token_(settings_.web.token) {
  if (!settings_.problem.empty()) throw_usage(settings_.problem);
  root_ = Url::parse(url);
  for (const std::string& option : root_.query.empty() ? Names() : split(root_.query, '&')) {
    const std::string name = percent_decode(split(option, '=').front()).value_or("");
    settings_.web.params.emplace(name, root_.option(name).value_or(""));
  }
  root_.query.clear();
  while (root_.path.ends_with('/')) root_.path.pop_back();
  for (const std::string& secret : {settings_.password, token_, settings_.web.client_secret}) hide_secret(secret);
}

void HttpSession::renew_token() {
  const WebSettings& web = settings_.web;
  const HttpRequest request{.method = "POST",
                            .url = Url::parse(web.token_url),
                            .headers = {{"Authorization", basic_authorization(web.client_id, web.client_secret)},
                                        {"Accept", "application/json"}},
                            .body = "grant_type=client_credentials"};
  HttpReply reply = transport_.exchange(request);
  for (Backoff backoff; backoff.waits_after(reply);) reply = transport_.exchange(request);
  token_.clear();
  int64_t seconds = 3600;
  if (reply.ok() && trim(reply.body).starts_with('{')) {
    JsonParser().read_object(reply.body, [&](std::string_view name, Cell value, bool) {
      if (name == "access_token") token_ = value.value_or("");
      if (name == "expires_in") seconds = parse_integer(value.value_or("")).value_or(seconds);
    });
  }
  if (token_.empty()) {
    throw_fault(request.url.shown(), " gave no token (status ", reply.status, reply.ok() ? "" : ": " + excerpt(reply),
                "). Check `token_url`, `client_id` and `client_secret`");
  }
  hide_secret(token_);
  renew_at_ = steady_time() + (std::clamp<int64_t>(seconds, 0, 86'400) * kSecond / 10 * 9);
}

void HttpSession::authorize(HttpRequest& request) {
  if (!settings_.web.token_url.empty() && steady_time() >= renew_at_) renew_token();
  if (!token_.empty()) {
    request.headers["Authorization"] = "Bearer " + token_;
  } else if (!settings_.password.empty()) {
    request.headers["Authorization"] = basic_authorization(settings_.user, settings_.password);
  }
  request.url = localize(request.url);
  for (const auto& [name, value] : settings_.web.params) request.url.add_option(name, value);
}

Url HttpSession::localize(Url link) const {
  if (link.origin != root_.origin) {
    // A server behind a proxy writes its inner name into links. The same path on our origin is the same resource.
    if (!link.path.starts_with(root_.path + '/')) {
      throw_fault(root_.shown(), " sent a link to ", printable(link.shown()),
                  ", and the logon goes to no other origin. If that is the service, put it in `url`");
    }
    link.origin = root_.origin;
    link.loopback = root_.loopback;
  }
  for (const auto& [name, value] : settings_.web.params) link.remove_option(name);
  return link;
}

HttpReply HttpSession::send(HttpRequest request) {
  Backoff backoff;
  bool renewed = false;
  for (int redirects = 0;;) {
    authorize(request);
    HttpReply reply = transport_.exchange(request);
    const std::string location = reply.header("location");
    if (reply.status == 401 && !settings_.web.token_url.empty() && !renewed) {
      renewed = true;
      renew_at_ = 0;
    } else if (reply.status / 100 == 3 && !location.empty()) {
      if (++redirects > kMostRedirects)
        throw_fault(reply.url.shown(), " redirects in a circle. Check `url` and the logon");
      request.url = reply.url.resolve(location);
    } else if (!backoff.waits_after(reply)) {
      return reply;
    } else if (reply.status == 202 && !location.empty()) {
      request.url = reply.url.resolve(location);
    }
  }
}

}  // namespace anydelta
