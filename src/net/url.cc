#include "net/url.h"

#include <arrow/result.h>
#include <arrow/util/base64.h>
#include <curl/curl.h>

#include <memory>

#include "base/error.h"
#include "net/connection.h"

namespace anydelta {
namespace {

using Handle = std::unique_ptr<CURLU, void (*)(CURLU*)>;

std::string part_of(const Handle& url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url.get(), part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) return {};
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text;
}

bool set(const Handle& url, const std::string& text) {
  // Services write blanks and the like into their links as they are.
  const std::string encoded = percent_encode(text, "!#$%&'()*+,/:;=?@[]");
  return curl_url_set(url.get(), CURLUPART_URL, encoded.c_str(), 0) == CURLUE_OK &&
         is_http_url(part_of(url, CURLUPART_URL));
}

Url parts_of(const Handle& url) {
  const std::string host = lower(part_of(url, CURLUPART_HOST));
  return {.origin = cat(part_of(url, CURLUPART_SCHEME), "://", host, ':', part_of(url, CURLUPART_PORT)),
          .path = part_of(url, CURLUPART_PATH),
          .query = part_of(url, CURLUPART_QUERY),
          .loopback = host == "localhost" || host == "[::1]" ||
                      (host.starts_with("127.") && all_digits(replace_all(host, ".", "")))};
}

bool has_name(std::string_view option, std::string_view name) {
  return percent_decode(option.substr(0, option.find('='))) == name;
}

}  // namespace

Url Url::parse(const std::string& text) {
  const Handle url(curl_url(), curl_url_cleanup);
  if (!set(url, text)) throw_usage("the URL is not valid. Write it as https://host/path");
  if (!part_of(url, CURLUPART_USER).empty()) throw_usage("the URL holds a logon. Move it to `user` and `password`");
  return parts_of(url);
}

Url Url::resolve(const std::string& link) const {
  const Handle url(curl_url(), curl_url_cleanup);
  if (!set(url, text()) || !set(url, link)) throw_fault(shown(), " sent a link that is no http or https URL");
  return parts_of(url);
}

std::optional<std::string> Url::option(std::string_view name) const {
  for (const std::string& entry : split(query, '&')) {
    if (!has_name(entry, name)) continue;
    const size_t equals = entry.find('=');
    return equals == std::string::npos ? "" : percent_decode(entry.substr(equals + 1)).value_or("");
  }
  return std::nullopt;
}

Url& Url::add_option(std::string_view name, std::string_view value) {
  if (!option(name))
    query += cat(query.empty() ? "" : "&", percent_encode(name, "$"), '=', percent_encode(value, "(),'"));
  return *this;
}

Url& Url::remove_option(std::string_view name) {
  Names options = split(query, '&');
  if (std::erase_if(options, [&](const std::string& entry) { return has_name(entry, name); }) > 0)
    query = join(options, "&");
  return *this;
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool letter = (byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z';
    if (letter || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
        kept.find(c) != std::string_view::npos) {
      out += c;
    } else {
      out += {'%', digits[byte >> 4U], digits[byte & 0xFU]};
    }
  }
  return out;
}

std::optional<std::string> percent_decode(std::string_view text) {
  std::string out;
  for (size_t mark = 0; (mark = text.find('%')) != std::string_view::npos; text.remove_prefix(mark + 3)) {
    const auto byte = from_hex(text.substr(mark + 1, 2));
    if (!byte || byte->size() != 1) return std::nullopt;
    out.append(text.substr(0, mark)).append(*byte);
  }
  return out.append(text);
}

std::string to_base64(std::string_view bytes) { return arrow::util::base64_encode(bytes); }

std::optional<std::string> from_base64(std::string_view text) {
  std::string padded = replace_all(replace_all(text, "-", "+"), "_", "/");
  padded.append((4 - (padded.size() % 4)) % 4, '=');
  auto bytes = arrow::util::base64_decode(padded);
  return bytes.ok() ? std::optional(std::move(*bytes)) : std::nullopt;
}

}  // namespace anydelta
