#include "sql/mysql/binlog/statements.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace anydelta::binlog {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }
bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

void skip_past(std::string_view& text, std::string_view mark) {
  const size_t found = text.find(mark);
  text.remove_prefix(found == std::string_view::npos ? text.size() : found + mark.size());
}

/// Passes over comments, but not over the kind that the server runs.
std::string_view take_word(std::string_view& text) {
  while (!text.empty() && !is_letter(text.front())) {
    if (text.starts_with("/*!") || text.starts_with("/*m!")) {
      skip_past(text, "!");
    } else if (text.starts_with("/*")) {
      skip_past(text = text.substr(2), "*/");
    } else if (text.starts_with('#') || text.starts_with("--")) {
      skip_past(text, "\n");
    } else {
      text.remove_prefix(1);
    }
  }
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
  text.remove_prefix(word.size());
  return word;
}

LoggedStatement::Effect effect_of_xa(std::string_view step) {
  using enum LoggedStatement::Effect;
  if (step == "start" || step == "begin") return xa_start;
  if (step == "commit") return xa_commit;
  return step == "rollback" ? xa_rollback : xa_end;
}

}  // namespace

LoggedStatement::LoggedStatement(std::string_view schema, std::string_view text)
    : schema_(lower(schema)), text_(lower(text)), effect_(find_effect()) {}

LoggedStatement::Effect LoggedStatement::find_effect() {
  using enum Effect;
  std::string_view rest = text_;
  verb_ = take_word(rest);
  std::string_view object = take_word(rest);
  if (verb_ == "commit" || (verb_ == "begin" && object.empty())) return none;
  if (verb_ == "rollback") return rollback;
  if (verb_ == "xa") return effect_of_xa(object);
  if (is_among(verb_, {"", "savepoint", "release", "grant", "revoke", "flush", "optimize"})) return none;
  // MariaDB also analyzes an update or a delete, by running it.
  if (verb_ == "analyze" && is_among(object, {"table", "tables", "local", "no_write_to_binlog"})) return none;
  if (verb_ == "set" && is_among(object, {"password", "default"})) return none;
  // Amazon RDS keeps its own tables in this way, every few minutes. They can have no triggers.
  if (text_.starts_with("insert into mysql.rds_") || text_.starts_with("delete from mysql.rds_")) return none;
  if (!is_among(verb_, {"create", "alter", "drop", "rename", "truncate", "repair"})) return any_table;
  while (is_among(object, {"or", "replace", "temporary"})) object = take_word(rest);
  if (verb_ == "truncate") return named_tables;
  // The server itself writes a definer or an algorithm before a view, a trigger, a routine or an event.
  if (is_among(object, {"user", "role", "definer", "algorithm", "view", "trigger", "procedure", "function", "event"}))
    return none;
  drops_schema_ = is_among(object, {"database", "schema"});
  // Where rows are logged, the server leaves the query out.
  if (verb_ == "create" && object == "table" && mentions("select")) return any_table;
  return named_tables;
}

std::string LoggedStatement::verb() const {
  std::string capitals = verb_.substr(0, 16);
  for (char& letter : capitals) letter = letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
  return capitals;
}

bool LoggedStatement::may_name(std::string_view schema, std::string_view table) const {
  if (drops_schema_) return mentions(schema);
  return mentions(table) && (schema_ == lower(schema) || mentions(schema) || !is_ascii(schema));
}

/// Comments and constants count too, so that no way of quoting can hide a name.
bool LoggedStatement::mentions(std::string_view name) const {
  // The statement is in its client's character set, and a quote within a name is doubled.
  if (!is_ascii(name)) return !is_ascii(text_);
  if (name.find_first_of("`\"") != std::string_view::npos) return true;
  const std::string wanted = lower(name);
  for (size_t at = text_.find(wanted); at != std::string::npos; at = text_.find(wanted, at + 1)) {
    // Digits before it belong to a longer name only after a letter. Else they may be the version in a comment.
    size_t start = at;
    while (start > 0 && is_digit(text_[start - 1])) --start;
    const char next = text_[at + wanted.size()];
    if ((start == 0 || !is_letter(text_[start - 1])) && !is_letter(next) && !is_digit(next)) return true;
  }
  return false;
}

std::string LoggedStatement::xid() const {
  const size_t start = std::min(text_.find("x'"), text_.size());
  return text_.substr(start, text_.find(' ', start) - start);
}

}  // namespace anydelta::binlog
