#include "base/secrets.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"

namespace anydelta {
namespace {

/// How much of a setting, on each side of a variable, tells its place.
constexpr size_t kContextBytes = 8;
/// Messages cut long values short. This much of one is worth hiding.
constexpr size_t kTellingStart = 8;

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_in_word(char c) { return is_ascii_letter(c) || is_digit(c) || c == '_'; }

/// Whether it would take more than chance for other text to hold the value.
bool is_distinctive(const VariableUse& use) {
  const std::string& value = use.value;
  if (sounds_secret(use.name)) return value.size() >= 4;
  if (all_digits(value)) return value.size() >= 8;
  const bool is_one_word = std::ranges::all_of(value, is_ascii_letter) && lower(value.substr(1)) == value.substr(1);
  return value.size() >= (is_one_word ? 12 : 6);
}

/// How many bytes at the start of `text` spell `c`: as it is, or as a URL or a message does.
size_t spelling_length(std::string_view text, char c) {
  if (text.starts_with('%') && lower(text.substr(1, 2)) == to_hex({&c, 1})) return 3;
  if (text.starts_with(c) || (c == ' ' && text.starts_with('+'))) return 1;
  return c == '\n' && text.starts_with("\\n") ? 2 : 0;
}

/// The same for a whole value, which SQL may have doubled the quotes of, or a message cut short. 0 if it is not there.
size_t spelling_length(std::string_view text, std::string_view value) {
  if (text.starts_with(value)) return value.size();
  size_t at = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0 && value[i - 1] == '\'' && value[i] != '\'' && text.substr(at).starts_with('\'')) ++at;
    const size_t length = spelling_length(text.substr(at), value[i]);
    if (length == 0) return i >= kTellingStart && text.substr(at).starts_with("...") ? at : 0;
    at += length;
  }
  return at;
}

struct HiddenText {
  /// A password or token that no variable gave has no name.
  VariableUse use;
  bool anywhere = true;

  std::string stand_in() const { return use.name.empty() ? "***" : cat("${", use.name, '}'); }

  /// Of the value, if it stands at this place; else 0.
  size_t length_at(std::string_view text, size_t at) const {
    const size_t length = spelling_length(text.substr(at), use.value);
    if (length == 0 || anywhere) return length;
    const std::string_view head = text.substr(0, at);
    const std::string_view tail = text.substr(at + length);
    const bool starts = use.before.empty() ? head.empty() || !is_in_word(head.back()) : head.ends_with(use.before);
    const bool ends = use.after.empty() ? tail.empty() || !is_in_word(tail.front()) : tail.starts_with(use.after);
    return starts && ends ? length : 0;
  }

  bool operator==(const HiddenText&) const = default;
};

struct Secrets {
  std::mutex mutex;
  /// The longest first, and of equal ones that with a name.
  std::vector<HiddenText> known;
};

Secrets& secrets() {
  static Secrets instance;
  return instance;
}

void add_hidden(HiddenText hidden) {
  const std::scoped_lock lock(secrets().mutex);
  std::vector<HiddenText>& known = secrets().known;
  if (hidden.use.value.empty() || std::ranges::count(known, hidden) > 0) return;
  known.push_back(std::move(hidden));
  std::ranges::stable_sort(known, std::greater(), [](const HiddenText& one) {
    return std::pair(one.use.value.size(), !one.use.name.empty());
  });
}

/// What to write for the text at this place, and how many bytes of it that stands for.
std::pair<std::string, size_t> redact_at(std::string_view text, size_t at, const std::vector<HiddenText>& known) {
  // A message may pass through here twice.
  if (text.substr(at).starts_with("${")) {
    for (const HiddenText& hidden : known) {
      if (const std::string name = hidden.stand_in(); text.substr(at).starts_with(name)) return {name, name.size()};
    }
  }
  for (const HiddenText& hidden : known) {
    if (const size_t length = hidden.length_at(text, at)) return {hidden.stand_in(), length};
  }
  return {std::string(1, text[at]), 1};
}

}  // namespace

bool sounds_secret(const std::string& variable) {
  const std::string name = lower(variable);
  return std::ranges::any_of(Names{"pass", "pwd", "secret", "token"},
                             [&](const std::string& word) { return name.find(word) != std::string::npos; });
}

void hide_variable(VariableUse use) {
  if (is_distinctive(use)) return add_hidden({.use = {.name = use.name, .value = use.value}});
  // A statement is shown line by line, and without its last semicolon.
  use.before.erase(0, use.before.rfind('\n') + 1);
  use.before.erase(0, use.before.size() - std::min(use.before.size(), kContextBytes));
  use.after.resize(std::min({use.after.size(), use.after.find_first_of(";\n"), kContextBytes}));
  use.after.resize(use.after.find_last_not_of(' ') + 1);
  if (trim(use.before).size() + use.after.size() >= 2) add_hidden({.use = std::move(use), .anywhere = false});
}

void hide_secret(std::string_view secret) { add_hidden({.use = {.value = std::string(secret)}}); }

std::string mask(std::string_view text, Names secrets) {
  std::erase(secrets, "");
  std::ranges::stable_sort(secrets, std::greater(), &std::string::size);
  std::string out(text);
  for (const std::string& secret : secrets) out = replace_all(out, secret, "***");
  return out;
}

std::string redact(std::string_view message) {
  const std::scoped_lock lock(secrets().mutex);
  std::string out;
  for (size_t at = 0; at < message.size();) {
    const auto [text, length] = redact_at(message, at, secrets().known);
    out += text;
    at += length;
  }
  return out;
}

}  // namespace anydelta
