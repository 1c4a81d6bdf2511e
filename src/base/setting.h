#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace anydelta {

/// A value of the project file that knows where it stands. Each accessor throws a usage error that gives the file,
/// the line and what was expected.
struct Setting {
  enum class Form : uint8_t { text, number, flag, list, table };

  std::string name;
  /// "anydelta.toml:12".
  std::string place;
  Form form = Form::table;
  /// Numbers and flags too, as written.
  std::string raw;
  /// In the order of the file.
  std::vector<Setting> children;

  static Setting parse_file(const std::string& path);

  template <typename... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    throw_usage(place, ": ", parts...);
  }
  /// Runs `work`, and adds this setting's place to its error.
  void located(const std::function<void()>& work) const;

  /// Of a table: rejects any other name, suggesting the nearest.
  const Setting& allow(const Names& known) const;
  const std::vector<Setting>& members() const;
  const Setting* find(std::string_view member) const;

  /// With `${NAME}` replaced by that environment variable; `$${` is a plain `${`.
  std::string text() const;
  /// The values of the variables in it, and below it, that `text` hides as secrets.
  Names secrets() const;
  bool uses_variables() const;
  /// A list of texts, or one text alone.
  Names texts() const;
  int64_t count(int64_t least = 0) const;
  bool flag() const;
  Micros duration() const;
  /// The index of the text among `words`.
  size_t choice(const Names& words) const;
};

/// Empty if the table has no such member.
std::string text_of(const Setting& table, std::string_view name);
Names texts_of(const Setting& table, std::string_view name);
const Setting& required(const Setting& table, std::string_view name);
void reject_if_set(const Setting& table, const Names& names, std::string_view reason);

}  // namespace anydelta
