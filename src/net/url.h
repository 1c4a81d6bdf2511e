#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace anydelta {

/// An http or https URL, in parts that are still percent-encoded.
struct Url {
  /// "https://host:443", in lower case and always with the port.
  std::string origin;
  std::string path;
  std::string query;
  bool loopback = false;

  /// Throws a usage error, which does not repeat the URL, if it is none or holds a password.
  static Url parse(const std::string& text);
  /// Where a link in this URL's reply leads.
  Url resolve(const std::string& link) const;
  std::string text() const { return origin + path + (query.empty() ? "" : "?" + query); }
  /// Without the query, which may hold a secret.
  std::string shown() const { return origin + path; }

  std::optional<std::string> option(std::string_view name) const;
  /// Does nothing if the option is there already.
  Url& add_option(std::string_view name, std::string_view value);
  Url& remove_option(std::string_view name);
};

/// Leaves letters, digits, `-._~` and the characters in `kept` as they are.
std::string percent_encode(std::string_view text, std::string_view kept = {});
/// Unset if a `%` has no two hex digits after it.
std::optional<std::string> percent_decode(std::string_view text);
std::string to_base64(std::string_view bytes);
/// Takes the URL alphabet too, with or without padding.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace anydelta
