#pragma once

#include "base/streams.h"
#include "base/text.h"

namespace anydelta {

/// Builds a JSON object on one line.
class JsonLine {
 public:
  JsonLine& text(std::string_view name, std::string_view value);
  /// Empty text becomes null.
  JsonLine& text_or_null(std::string_view name, std::string_view value);
  JsonLine& raw(std::string_view name, std::string_view json);
  JsonLine& number(std::string_view name, std::integral auto value) { return raw(name, cat(value)); }
  JsonLine& flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
  JsonLine& texts(std::string_view name, const Names& values);
  /// An array of values that are JSON already.
  JsonLine& list(std::string_view name, const Names& json) { return raw(name, cat('[', join(json, ","), ']')); }
  std::string str() const { return body_ + '}'; }
  void print() const { write_output(str() + '\n'); }

 private:
  std::string body_ = "{";
};

}  // namespace anydelta
