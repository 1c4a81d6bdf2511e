#include "base/json_line.h"

namespace anydelta {

JsonLine& JsonLine::raw(std::string_view name, std::string_view json) {
  if (body_.size() > 1) body_ += ',';
  append_json_string(body_, name);
  body_.append(":").append(json);
  return *this;
}

JsonLine& JsonLine::text(std::string_view name, std::string_view value) {
  raw(name, "");
  append_json_string(body_, is_utf8(value) ? std::string(value) : printable(value));
  return *this;
}

JsonLine& JsonLine::text_or_null(std::string_view name, std::string_view value) {
  return value.empty() ? raw(name, "null") : text(name, value);
}

JsonLine& JsonLine::texts(std::string_view name, const Names& values) {
  Names quoted;
  for (const std::string& value : values)
    append_json_string(quoted.emplace_back(), is_utf8(value) ? value : printable(value));
  return list(name, quoted);
}

}  // namespace anydelta
