#include "rows/predicate.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace anydelta {
namespace {

using Test = Predicate::Test;
constexpr int kMaxNesting = 100;

Predicate negated(Predicate inner) { return Predicate::combine(Test::negation, {std::move(inner)}); }

class Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(trim(text)) {}

  Predicate parse() {
    Predicate result = alternatives(0);
    if (!rest_.empty()) expected("`and`, `or` or the end");
    return result;
  }

 private:
  static bool in_word(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || c == '_' || c == '/' || c == '$' || c == '#' || byte > 0x7F;
  }

  [[noreturn]] void expected(std::string_view what) const {
    throw_usage("where ", shown(whole_), ": expected ", what, rest_.empty() ? " at the end" : " at " + shown(rest_));
  }

  std::string_view advance(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(count));
    return taken;
  }

  bool take(std::string_view token) {
    const size_t size = token.size();
    if (lower(rest_.substr(0, size)) != token) return false;
    if (in_word(token.back()) && size < rest_.size() && in_word(rest_[size])) return false;
    advance(size);
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) expected(cat('`', token, '`'));
  }

  std::string quoted() {
    const char mark = rest_.front();
    std::string text;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == mark && !rest_.substr(i + 1).starts_with(mark)) {
        advance(i + 1);
        return text;
      }
      if (rest_[i] == mark) ++i;
      text += rest_[i];
    }
    expected("a closing quote for the text");
  }

  std::string name() {
    if (rest_.starts_with('"')) return quoted();
    const size_t size = std::ranges::find_if_not(rest_, in_word) - rest_.begin();
    if (size == 0) expected("a column name");
    return std::string(advance(size));
  }

  Predicate::Literal literal() {
    if (rest_.starts_with('\'')) return {.text = quoted(), .quoted = true};
    if (take("true")) return {.text = "true"};
    if (take("false")) return {.text = "false"};
    const size_t size = std::min(rest_.find_first_not_of("+-.0123456789"), rest_.size());
    if (size == 0) expected("a number, true, false or 'text in single quotes'");
    return {.text = std::string(advance(size))};
  }

  Predicate condition() {
    const std::string column = name();
    const auto against = [&](Test test) { return Predicate{.test = test, .column = column, .literals = {literal()}}; };
    if (take("<>") || take("!=")) return negated(against(Test::in));
    if (take("<=")) return against(Test::at_most);
    if (take(">=")) return against(Test::at_least);
    if (take("<")) return against(Test::less);
    if (take(">")) return against(Test::greater);
    if (take("=")) return against(Test::in);
    const bool null_test = take("is");
    const bool negate = take("not");
    Predicate result;
    if (null_test) {
      require("null");
      result = {.test = Test::is_null, .column = column};
    } else if (take("between")) {
      result.parts.push_back(against(Test::at_least));
      require("and");
      result.parts.push_back(against(Test::at_most));
    } else if (take("in")) {
      require("(");
      result = against(Test::in);
      while (take(",")) result.literals.push_back(literal());
      require(")");
    } else {
      expected("=, <>, <, <=, >, >=, `between`, `in` or `is null`");
    }
    return negate ? negated(std::move(result)) : result;
  }

  Predicate factor(int depth) {
    if (depth > kMaxNesting) expected(cat("at most ", kMaxNesting, " levels of nesting"));
    if (take("not")) return negated(factor(depth + 1));
    if (!take("(")) return condition();
    Predicate inner = alternatives(depth + 1);
    require(")");
    return inner;
  }

  Predicate alternatives(int depth) {
    std::vector<Predicate> choices;
    do {
      std::vector<Predicate> factors{factor(depth)};
      while (take("and")) factors.push_back(factor(depth));
      choices.push_back(Predicate::combine(Test::all, std::move(factors)));
    } while (take("or"));
    return Predicate::combine(Test::any, std::move(choices));
  }

  std::string_view whole_;
  std::string_view rest_;
};

/// Ordered so that `and` is the minimum and `or` the maximum.
enum class Truth : uint8_t { no, unknown, yes };

bool holds(const Predicate& predicate, std::string_view value) {
  if (predicate.test == Test::in) {
    return std::ranges::any_of(predicate.literals, [&](const auto& literal) { return literal.text == value; });
  }
  const int order = compare_values(value, predicate.literals.front().text, predicate.type);
  if (order == 0) return predicate.test == Test::at_most || predicate.test == Test::at_least;
  return (order < 0) == (predicate.test == Test::less || predicate.test == Test::at_most);
}

Truth evaluate(const Predicate& predicate, Cells cells) {
  Truth truth = predicate.test == Test::all ? Truth::yes : Truth::no;
  switch (predicate.test) {
    case Test::all:
      for (const Predicate& part : predicate.parts) truth = std::min(truth, evaluate(part, cells));
      return truth;
    case Test::any:
      for (const Predicate& part : predicate.parts) truth = std::max(truth, evaluate(part, cells));
      return truth;
    case Test::negation:
      return static_cast<Truth>(2 - static_cast<int>(evaluate(predicate.parts.front(), cells)));
    case Test::is_null:
      return predicate.index < cells.size() && cells[predicate.index] ? Truth::no : Truth::yes;
    default:
      const Cell cell = predicate.index < cells.size() ? cells[predicate.index] : Cell();
      if (!cell) return Truth::unknown;
      return holds(predicate, *cell) ? Truth::yes : Truth::no;
  }
}

std::string canonical_literal(const Predicate::Literal& literal, const Column& column) {
  if (column.type.kind == Kind::text && !literal.quoted) {
    throw_usage("where: the column ", shown(column.name), " is text. Write '", literal.text,
                "' in quotes, or give the column a type in `types`");
  }
  // A literal may be finer than its column: `amount > 0.005` is a fair question.
  Type type = column.type.is_exact_number() ? Type{.kind = Kind::decimal} : column.type;
  type.scale = 9;
  Row value;
  value.resize(1);
  const Cell& cell = value[0];
  if (!parse_value(literal.text, type, {}, value, 0) || !cell) {
    throw_usage("where: ", shown(literal.text), " is no value for the column ", shown(column.name), " of type ",
                type_name(column.type), ". Write dates as 'YYYY-MM-DD', and use `is null` for missing values");
  }
  return std::string(*cell);
}

}  // namespace

Predicate Predicate::parse(std::string_view text) { return trim(text).empty() ? Predicate() : Parser(text).parse(); }

Predicate Predicate::compare(std::string column, Test test, std::string value) {
  return {.test = test, .column = std::move(column), .literals = {{.text = std::move(value), .quoted = true}}};
}

Predicate Predicate::combine(Test test, std::vector<Predicate> parts) {
  if (test == Test::all) std::erase_if(parts, [](const Predicate& part) { return part.is_trivial(); });
  if (test != Test::negation && parts.size() == 1) return std::move(parts.front());
  return {.test = test, .parts = std::move(parts)};
}

void Predicate::collect_columns(Names& out) const {
  if (test > Test::negation) out.push_back(column);
  for (const Predicate& part : parts) part.collect_columns(out);
}

Predicate Predicate::bind(const Schema& schema) const {
  Predicate bound{.test = test, .column = column};
  for (const Predicate& part : parts) bound.parts.push_back(part.bind(schema));
  if (test <= Test::negation) return bound;
  bound.index = require_column(schema, column, "`where`");
  bound.type = schema[bound.index].type;
  for (const Literal& literal : literals) bound.literals.push_back({canonical_literal(literal, schema[bound.index])});
  return bound;
}

bool Predicate::accepts(Cells cells) const { return evaluate(*this, cells) == Truth::yes; }

}  // namespace anydelta
