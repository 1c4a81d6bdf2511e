#include "net/connection.h"

namespace anydelta {

Names ConnectionSettings::secrets() const {
  Names found = secret_variables;
  found.insert(found.end(), {password, web.token, web.client_secret});
  const bool is_odbc = url.starts_with("odbc:");
  const size_t scheme_end = is_odbc ? std::string::npos : url.find("://");
  const size_t colon = scheme_end == std::string::npos ? scheme_end : url.find(':', scheme_end + 3);
  if (const size_t at = url.rfind('@'); at != std::string::npos && colon < at)
    found.push_back(url.substr(colon + 1, at - colon - 1));
  // An ODBC connection string separates its parts by semicolons, and may put a value in braces.
  const char separator = is_odbc ? ';' : '&';
  const std::string folded = lower(url);
  for (const std::string_view key : {"pwd=", "password="}) {
    for (size_t at = 0; (at = folded.find(key, at)) != std::string::npos;) {
      at += key.size();
      const bool in_braces = is_odbc && at < url.size() && url[at] == '{';
      found.push_back(split(url.substr(at + (in_braces ? 1 : 0)), in_braces ? '}' : separator).front());
    }
  }
  return found;
}

}  // namespace anydelta
