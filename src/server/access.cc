#include "server/access.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "net/url.h"
#include "server/listener.h"

namespace anydelta {
namespace {

constexpr size_t kShortestToken = 16;
constexpr double kRequestsPerSecond = 500;
constexpr double kBurst = 2000;
constexpr double kCostOfWrongToken = 250;

bool is_token(const std::string& given, const std::string& token) {
  return !token.empty() && given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

/// A bearer token, or the password of Basic, whose user name does not count.
std::string token_in(const std::string& authorization) {
  const size_t blank = std::min(authorization.find(' '), authorization.size());
  std::string value(trim(std::string_view(authorization).substr(blank)));
  const std::string scheme = lower(authorization.substr(0, blank));
  if (scheme == "bearer") return value;
  const std::string pair = scheme == "basic" ? from_base64(value).value_or("") : "";
  return pair.substr(pair.find(':') + 1);
}

}  // namespace

Access::Access(Tokens tokens, bool on_loopback) : tokens_(std::move(tokens)), on_loopback_(on_loopback) {
  for (const std::string& token : {tokens_.full, tokens_.read_only}) {
    if (!token.empty() && token.size() < kShortestToken)
      throw_usage("a token needs at least ", kShortestToken, " characters. Make one with `openssl rand -hex 24`");
    hide_secret(token);
  }
  if (!tokens_.full.empty() && tokens_.full == tokens_.read_only)
    throw_usage("ANYDELTA_TOKEN and ANYDELTA_READ_TOKEN must differ");
  if (!on_loopback && tokens_.full.empty() && tokens_.read_only.empty()) {
    throw_usage(
        "other machines could reach this address, so it needs a token. Set ANYDELTA_TOKEN, or ANYDELTA_READ_TOKEN for "
        "reading only");
  }
}

void Access::spend(const std::string& peer, double cost) {
  const std::scoped_lock lock(mutex_);
  const Micros now = steady_time();
  if (allowances_.size() > 10'000)
    std::erase_if(allowances_, [&](const auto& entry) { return now - entry.second.at > 5 * kSecond; });
  Allowance& allowance = allowances_.try_emplace(peer, Allowance{.left = kBurst, .at = now}).first->second;
  const double seconds = static_cast<double>(now - allowance.at) / kSecond;
  allowance = {.left = std::min(kBurst, allowance.left + (seconds * kRequestsPerSecond)), .at = now};
  // A wrong token runs up a debt, during which even the right one is turned away, so that guessing gains nothing.
  if (cost == 1 && allowance.left < 1) reject(429, "too many requests from this address. Wait a second");
  allowance.left -= cost;
}

/// A page that DNS rebinding has pointed here still names its own host, and a proxy says that it is one.
bool Access::is_local(const ServerRequest& request) const {
  const std::string host = request.header("host");
  const size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  return on_loopback_ && is_loopback(host.substr(0, colon)) && !request.headers.contains("x-forwarded-for") &&
         !request.headers.contains("forwarded");
}

Access::Role Access::role_of(const ServerRequest& request) {
  const bool has_tokens = !tokens_.full.empty() || !tokens_.read_only.empty();
  if (has_tokens && request.headers.contains("authorization")) {
    const std::string given = token_in(request.header("authorization"));
    if (is_token(given, tokens_.full)) return Role::actor;
    if (is_token(given, tokens_.read_only)) return Role::reader;
    spend(request.peer, kCostOfWrongToken);
    reject(401, "the token is wrong");
  }
  if (is_local(request) && tokens_.read_only.empty()) return has_tokens ? Role::nobody : Role::actor;
  if (has_tokens) reject(401, "this needs a token, as a bearer token or as the password of Basic");
  reject(403, "with no token set, the server answers only to localhost, and not through a proxy. Set ANYDELTA_TOKEN");
}

bool Access::require_reader(const ServerRequest& request) { return role_of(request) != Role::reader; }

void Access::require_actor(const ServerRequest& request) {
  const std::string site = request.header("sec-fetch-site");
  const std::string origin = request.header("origin");
  // Browsers that say where a request comes from are believed, since a proxy may have changed the host.
  const bool foreign =
      site.empty() ? !origin.empty() && !origin.ends_with("://" + request.header("host")) : site != "same-origin";
  if (foreign) reject(403, "another site may not start an action");
  const Role role = role_of(request);
  if (role == Role::nobody) reject(401, "an action needs the token from ANYDELTA_TOKEN");
  if (role == Role::reader) reject(403, "this token only reads");
  // No form can send this type, and a script of another site would have to ask first.
  if (trim(split(lower(request.header("content-type")), ';').front()) != "application/json")
    reject(415, "an action takes Content-Type: application/json");
}

}  // namespace anydelta
