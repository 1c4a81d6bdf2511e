#include "base/setting.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>

#include "base/disk.h"
#include "base/secrets.h"

namespace anydelta {
namespace {

Setting convert(const toml::node& node, std::string name, const std::string& path) {
  Setting setting{.name = std::move(name), .place = cat(path, ':', node.source().begin.line)};
  if (const auto* table = node.as_table()) {
    std::vector<std::pair<toml::source_position, Setting>> members;
    for (const auto& [key, value] : *table)
      members.emplace_back(key.source().begin, convert(value, std::string(key.str()), path));
    std::ranges::sort(members, [](const auto& a, const auto& b) { return a.first < b.first; });
    for (auto& member : members) setting.children.push_back(std::move(member.second));
  } else if (const auto* array = node.as_array()) {
    setting.form = Setting::Form::list;
    for (const toml::node& item : *array) setting.children.push_back(convert(item, setting.name, path));
  } else if (const auto* text = node.as_string()) {
    setting.form = Setting::Form::text;
    setting.raw = text->get();
  } else if (const auto* number = node.as_integer()) {
    setting.form = Setting::Form::number;
    setting.raw = cat(number->get());
  } else if (const auto* flag = node.as_boolean()) {
    setting.form = Setting::Form::flag;
    setting.raw = flag->get() ? "true" : "false";
  } else {
    setting.reject('`', setting.name, "` takes no fraction or date. Write a whole number, or text in quotes");
  }
  return setting;
}

}  // namespace

Setting Setting::parse_file(const std::string& path) {
  if (!path_exists(path))
    throw_usage("there is no project file ", path, ". Write one as the README shows, or name it with --config");
  try {
    return convert(toml::parse_file(path), "the project file", path);
  } catch (const toml::parse_error& error) {
    throw_usage(path, ':', error.source().begin.line, ": not valid TOML at column ", error.source().begin.column, ": ",
                printable(error.description()));
  }
}

void Setting::located(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(place)) throw;
    reject(error.what());
  }
}

const std::vector<Setting>& Setting::members() const {
  if (form != Form::table) reject('`', name, "` takes a table, as in ", name, " = { name = value }");
  return children;
}

const Setting& Setting::allow(const Names& known) const {
  for (const Setting& member : members()) {
    if (std::ranges::count(known, member.name) > 0) continue;
    member.reject("unknown setting ", shown(member.name), " in ", printable(name), ". The nearest known name is `",
                  nearest(member.name, known), '`');
  }
  return *this;
}

const Setting* Setting::find(std::string_view member) const {
  const auto found = std::ranges::find(members(), member, &Setting::name);
  return found == children.end() ? nullptr : &*found;
}

bool Setting::uses_variables() const {
  return raw.find("${") != std::string::npos || std::ranges::any_of(children, &Setting::uses_variables);
}

Names Setting::secrets() const {
  Names found;
  for (const Setting& child : children) std::ranges::move(child.secrets(), std::back_inserter(found));
  for (const std::string& part : split(raw, '$')) {
    const std::string variable = part.starts_with('{') ? part.substr(1, part.find('}') - 1) : "";
    if (const char* value = std::getenv(variable.c_str()); value != nullptr && sounds_secret(variable))
      found.emplace_back(value);
  }
  return found;
}

std::string Setting::text() const {
  if (form != Form::text) reject('`', name, "` takes text in quotes");
  std::string out;
  std::string_view rest = raw;
  for (size_t open = 0; (open = rest.find("${")) != std::string_view::npos;) {
    out += rest.substr(0, open);
    if (open > 0 && rest[open - 1] == '$') {
      out += '{';
      rest.remove_prefix(open + 2);
      continue;
    }
    const size_t close = rest.find('}', open);
    if (close == std::string_view::npos)
      reject('`', name, "` has a ${ with no closing brace. Write $${ for a plain ${");
    const std::string variable(rest.substr(open + 2, close - open - 2));
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr)
      reject('`', name, "` needs the environment variable ", printable(variable), ", which is not set");
    // A variable that is the whole setting may show as a parameter of a URL.
    std::string before = raw == cat("${", variable, '}') ? name + '=' : std::string(rest.substr(0, open));
    rest.remove_prefix(close + 1);
    hide_variable({variable, value, std::move(before), std::string(rest.substr(0, rest.find("${")))});
    out += value;
  }
  return out.append(rest);
}

Names Setting::texts() const {
  if (form == Form::text) return {text()};
  if (form != Form::list) reject('`', name, R"(` takes a list, such as ["a", "b"])");
  Names values;
  for (const Setting& item : children) values.push_back(item.text());
  return values;
}

int64_t Setting::count(int64_t least) const {
  const auto number = parse_integer(form == Form::text ? text() : raw);
  if (!number || *number < least || *number > INT64_MAX / 4)
    reject('`', name, "` takes a whole number from ", least, " up");
  return *number;
}

bool Setting::flag() const {
  if (form != Form::flag) reject('`', name, "` takes true or false, without quotes");
  return raw == "true";
}

Micros Setting::duration() const {
  const auto span = raw == "0" ? 0 : parse_duration(form == Form::text ? text() : "");
  if (!span) reject('`', name, R"(` takes a number with a unit, such as "90s", "30m", "12h" or "7d")");
  return *span;
}

size_t Setting::choice(const Names& words) const {
  const auto found = std::ranges::find(words, lower(text()));
  if (found == words.end()) reject('`', name, "` is ", shown(text()), ", but takes one of: ", join(words));
  return found - words.begin();
}

std::string text_of(const Setting& table, std::string_view name) {
  const Setting* setting = table.find(name);
  return setting != nullptr ? setting->text() : "";
}

Names texts_of(const Setting& table, std::string_view name) {
  const Setting* setting = table.find(name);
  return setting != nullptr ? setting->texts() : Names();
}

const Setting& required(const Setting& table, std::string_view name) {
  const Setting* setting = table.find(name);
  if (setting == nullptr) table.reject(printable(table.name), " needs `", name, '`');
  return *setting;
}

void reject_if_set(const Setting& table, const Names& names, std::string_view reason) {
  for (const std::string& name : names) {
    if (const Setting* setting = table.find(name)) setting->reject('`', name, "` ", reason);
  }
}

}  // namespace anydelta
