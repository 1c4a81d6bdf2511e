#include "sources/sql/user_query.h"

#include <algorithm>

#include "base/error.h"

namespace anydelta {
namespace {

bool is_one_of(const SqlToken& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

/// As written, with the comments in between.
std::string_view text_of_tokens(std::span<const SqlToken> tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().text.data(), tokens.back().text.data() + tokens.back().text.size()};
}

/// How many tokens at the end of a sort term give its collation and its direction.
size_t direction_length(std::span<const SqlToken> term) {
  size_t end = term.size();
  if (end > 2 && term[end - 2].is("nulls")) end -= 2;
  if (end > 1 && is_one_of(term[end - 1], {"asc", "desc"})) --end;
  if (end > 2 && term[end - 2].is("using")) end -= 2;
  if (end > 2 && term[end - 2].is("collate")) end -= 2;
  return term.size() - end;
}

std::optional<size_t> column_named(const SqlToken& token, const Schema& columns) {
  if (const auto place = parse_integer(token.text))
    return *place >= 1 && *place <= std::ssize(columns) ? std::optional<size_t>(*place - 1) : std::nullopt;
  return token.is_name ? find_column(columns, token.name()) : std::nullopt;
}

}  // namespace

UserQuery::UserQuery(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {
  SqlLexicon lexicon = dialect.lexicon;
  auto tokens = sql_tokens(text, lexicon);
  // A server's settings can change what a backslash means.
  lexicon.has_backslash_escapes = !lexicon.has_backslash_escapes;
  if (!tokens) tokens = sql_tokens(text, lexicon);
  if (!tokens) return;
  tokens_ = std::move(*tokens);
  body_ = tokens_;
  cut_wrapping();
  if (body_.empty()) throw_usage("the `query` holds no statement. Write a select");
  if (find_outermost({";"}) != body_.end())
    throw_usage("the `query` holds more than one statement. Keep only the select");
  if (!dialect.syntax.nests_with) cut_prologue();
  read_order();
}

UserQuery::Tokens::iterator UserQuery::find_outermost(std::initializer_list<std::string_view> words) const {
  return std::ranges::find_if(body_, [&](const SqlToken& token) {
    return token.depth == outermost_ && is_one_of(token, words) && (&token == body_.data() || !(&token - 1)->is("."));
  });
}

void UserQuery::cut_wrapping() {
  while (!body_.empty() && body_.front().is(";")) body_ = body_.subspan(1);
  while (!body_.empty() && body_.back().is(";")) body_ = body_.first(body_.size() - 1);
  while (!body_.empty() && body_.front().is("(") && find_outermost({")"}) == body_.end() - 1) {
    body_ = body_.subspan(1, body_.size() - 2);
    ++outermost_;
  }
}

void UserQuery::cut_prologue() {
  const auto select = find_outermost({"select"});
  if (!body_.front().is("with") || select == body_.end()) return;
  prologue_ = cat(text_of_tokens({body_.begin(), select}), ' ');
  body_ = {select, body_.end()};
}

void UserQuery::read_order() {
  const auto order = find_outermost({"order"});
  if (body_.end() - order < 3 || !order[1].is("by")) return;
  auto start = order + 2;
  const auto add_term = [&](Tokens::iterator end) {
    const Tokens term(start, end);
    const size_t direction = direction_length(term);
    if (!term.empty()) terms_.push_back({term.first(term.size() - direction), term.last(direction)});
  };
  auto at = start;
  for (; at != body_.end(); ++at) {
    if (at->depth != outermost_) continue;
    if (at != start && !at[-1].is(".") && is_one_of(*at, {"limit", "offset", "fetch", "for", "lock"})) break;
    if (!at->is(",")) continue;
    add_term(at);
    start = at + 1;
  }
  add_term(at);
  // The order must also stay inside if it decides which rows there are.
  const auto select = find_outermost({"select"});
  const bool picks_rows = order - select > 2 && (select[1].is("top") || is_one_of(select[2], {"top", "on"}));
  if (at == body_.end() && !picks_rows) body_ = {body_.begin(), order};
}

/// The end of the body if no column can be added.
UserQuery::Tokens::iterator UserQuery::end_of_select_list() const {
  if (find_outermost({"union", "intersect", "except", "minus"}) != body_.end()) return body_.end();
  for (auto at = find_outermost({"select"}); at != body_.end(); ++at) {
    if (at->depth == outermost_ && at->is("from") && !is_one_of(at[-1], {"distinct", "."})) {
      const bool is_bare_star = at[-1].is("*") && !at[-2].is(".");
      return is_bare_star && !dialect_.syntax.extends_star ? body_.end() : at;
    }
  }
  return body_.end();
}

/// Whether the select list gives this name to a value, and knows no other thing by it.
bool UserQuery::is_alias(const SqlToken& name) const {
  const Tokens list(find_outermost({"select"}), end_of_select_list());
  const auto is_same = [&](const SqlToken& token) { return token.is_name && token.name() == name.name(); };
  const auto found = std::ranges::find_if(list, is_same);
  if (std::ranges::count_if(list, is_same) != 1 || found == list.begin() || found->depth != outermost_) return false;
  const SqlToken& before = found[-1];
  const bool follows_value = before.is_name ? !is_one_of(before, {"select", "distinct", "all"})
                                            : before.is(")") || before.text.ends_with('\'');
  return follows_value && (found + 1 == list.end() || found[1].is(","));
}

UserQuery::Ordered UserQuery::ordered(const Schema& columns) const {
  const bool can_add = end_of_select_list() != body_.end();
  const auto uses_alias = [&](const SqlToken& token) {
    return !(&token - 1)->is(".") && column_named(token, columns) && is_alias(token);
  };
  // Another value in the list would make more rows distinct.
  const auto select = find_outermost({"select"});
  const bool is_distinct = can_add && select[1].is("distinct") && !select[2].is("on");
  const auto keeps_rows = [&](Tokens value) {
    const auto is_same = [](const SqlToken& a, const SqlToken& b) { return lower(a.text) == lower(b.text); };
    return !is_distinct || !std::ranges::search(Tokens(select, end_of_select_list()), value, is_same).empty();
  };
  Names added;
  Names terms;
  for (const auto& [value, direction] : terms_) {
    const bool is_column = value.size() == 1 || (!can_add && value.size() == 3 && value[1].is("."));
    std::string term(text_of_tokens(value));
    if (const auto column = is_column ? column_named(value.back(), columns) : std::nullopt) {
      term = "t." + dialect_.quote(columns[*column].name);
    } else if (can_add && keeps_rows(value) && std::ranges::none_of(value, uses_alias)) {
      const std::string name = dialect_.quote(cat("_anydelta_order_", added.size()));
      added.push_back(cat(term, " as ", name));
      term = "t." + name;
    }
    terms.push_back(cat(term, direction.empty() ? "" : " ", text_of_tokens(direction)));
  }
  return {.relation = relation_with(added), .clause = terms.empty() ? "" : " order by " + join(terms)};
}

std::string UserQuery::relation_with(const Names& more_columns) const {
  if (body_.empty()) return cat('(', text_, "\n)");
  if (more_columns.empty()) return cat('(', text_of_tokens(body_), "\n)");
  const auto from = end_of_select_list();
  return cat('(', text_of_tokens({body_.begin(), from}), ", ", join(more_columns), ' ',
             text_of_tokens({from, body_.end()}), "\n)");
}

}  // namespace anydelta
