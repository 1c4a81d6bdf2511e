#include "server/http.h"

#include "base/json_line.h"
#include "net/url.h"

namespace anydelta {
namespace {

std::string decoded(std::string_view text) {
  auto plain = percent_decode(text);
  if (!plain) reject(400, "the URL has a % that two hex digits do not follow");
  return *plain;
}

}  // namespace

void ServerRequest::set_target(std::string_view target) {
  if (!target.starts_with('/')) reject(400, "the request's target must start with a slash");
  const size_t mark = std::min(target.find('?'), target.size());
  for (const std::string& segment : split(target.substr(1, mark - 1), '/')) path.push_back(decoded(segment));
  if (!path.empty() && path.back().empty()) path.pop_back();
  for (const std::string& pair : split(replace_all(target.substr(std::min(mark + 1, target.size())), "+", " "), '&')) {
    if (pair.empty()) continue;
    const size_t equals = std::min(pair.find('='), pair.size());
    const std::string name = decoded(pair.substr(0, equals));
    if (!query.emplace(name, decoded(pair.substr(std::min(equals + 1, pair.size())))).second)
      reject(400, "the option ", shown(name), " is given twice");
  }
}

std::string ServerRequest::header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

std::string ServerRequest::option(const std::string& name) const { return query.contains(name) ? query.at(name) : ""; }

std::optional<int64_t> ServerRequest::count(const std::string& name) const {
  if (!query.contains(name)) return std::nullopt;
  const auto number = parse_integer(query.at(name));
  if (!number || *number < 0) reject(400, name, " takes a whole number, not ", shown(query.at(name)));
  return number;
}

ServerReply error_reply(int status, std::string_view message) {
  const std::string error = JsonLine().text("code", cat(status)).text("message", redact(message)).str();
  ServerReply reply{.status = status, .body = JsonLine().raw("error", error).str()};
  if (status == 401) reply.headers["WWW-Authenticate"] = R"(Basic realm="anydelta", charset="UTF-8")";
  if (status == 429) reply.headers["Retry-After"] = "1";
  return reply;
}

}  // namespace anydelta
