#include "sources/file/stray_rows.h"

#include <algorithm>

#include "rows/number.h"

namespace anydelta {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// A number, an amount or a date, in any spelling.
bool is_figure(std::string_view cell) {
  std::string plain(cell);
  for (const std::string_view sign : {"€", "£", "\u00A0", "\u202F"}) plain = replace_all(plain, sign, "");
  return std::ranges::any_of(plain, is_digit) && plain.find_first_not_of("0123456789.,'-+ %()/:$") == std::string::npos;
}

size_t count_filled(const SampledRow& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

/// The number of cells up to the last that is filled.
size_t extent_of(const SampledRow& row) {
  size_t extent = row.cells.size();
  while (extent > 0 && row.cells[extent - 1].empty()) --extent;
  return extent;
}

std::string_view cell_at(const SampledRow& row, size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : std::string_view();
}

bool is_always_filled(SampledRows rows, size_t column) {
  return std::ranges::none_of(rows, [&](const SampledRow& row) { return cell_at(row, column).empty(); });
}

bool is_iso_date(std::string_view cell) { return cell.size() == 10 && cell[4] == '-' && cell[7] == '-'; }

/// Years may name columns, and so may dates that stand over other figures. But a row of figures with a word is data.
bool may_be_header(const SampledRow& row, const SampledRow& below) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    const int64_t year = parse_integer(cell).value_or(0);
    const bool names_a_period = is_iso_date(cell) && !cell_at(below, i).empty() && !is_iso_date(cell_at(below, i));
    if (is_figure(cell) && (year < 1900 || year > 2100) && !names_a_period) return false;
  }
  return true;
}

/// Rows such as "Period:, 03/2025" are a title even above a table that is no wider than they are.
size_t count_labels(SampledRows top) {
  const auto is_label = [](const SampledRow& row) { return count_filled(row) <= 2 && cell_at(row, 0).ends_with(':'); };
  const size_t labels = std::ranges::find_if_not(top, is_label) - top.begin();
  if (labels + 1 >= top.size() || !may_be_header(top[labels], top[labels + 1])) return 0;
  // A header may have colons too.
  const bool is_set_off = labels > 1 || top[labels].position > top.front().position + 1;
  return is_set_off && count_filled(top[labels]) >= count_filled(top[labels + 1]) ? labels : 0;
}

bool is_total_word(std::string_view word) {
  return is_among(word, {"total",
                         "totals",
                         "grand total",
                         "sum",
                         "subtotal",
                         "result",
                         "overall result",
                         "summe",
                         "gesamt",
                         "gesamtsumme",
                         "ergebnis",
                         "gesamtergebnis",
                         "total général",
                         "total general",
                         "totale",
                         "totaal",
                         "suma",
                         "*",
                         "**",
                         "***"});
}

bool is_labelled_total(const SampledRow& row, const SampledRow& above) {
  const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
  if (row.cells.size() < 2 || first == row.cells.end()) return false;
  std::string label = lower(*first);
  if (label.ends_with(':')) label.pop_back();
  // A row with gaps needs less proof that it is not, say, a company of that name.
  const bool has_gaps = count_filled(row) < count_filled(above);
  if (!is_total_word(label) && !(has_gaps && is_total_word(label.substr(0, label.find(' '))))) return false;
  for (size_t i = first - row.cells.begin() + 1; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    const bool repeats_unit = has_gaps && cell == cell_at(above, i);
    if (!cell.empty() && !is_figure(cell) && !repeats_unit) return false;
  }
  return true;
}

/// The digits of a figure's whole part, in any spelling.
std::string whole_digits(std::string_view cell) {
  const size_t mark = cell.find_last_of(".,");
  std::string digits(cell.substr(0, cell.size() - mark == 4 ? cell.size() : mark));
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  return digits;
}

/// Whether the cell could be the sum of a column that starts with these rows.
bool may_be_sum(std::string_view cell, SampledRows head, size_t column) {
  const auto size_of = [](std::string_view figure) { return to_double('0' + whole_digits(figure)); };
  double sum = 0;
  for (const SampledRow& row : head) {
    const std::string_view figure = cell_at(row, column);
    // With a sign, or three digits after a mark, there is no telling.
    if (figure.find_first_of("-(") != std::string_view::npos) return true;
    const size_t mark = figure.find_last_of(".,");
    if (mark != std::string_view::npos && figure.size() - mark == 4) return true;
    sum += size_of(figure);
  }
  return size_of(cell) >= sum;
}

/// Only figures, and none in the first column, which other rows always fill.
bool is_bare_total(const SampledRow& row, SampledRows head) {
  while (!head.empty() && head.back().position >= row.position) head = head.first(head.size() - 1);
  if (head.size() < 2 || !cell_at(row, 0).empty() || !is_always_filled(head, 0)) return false;
  bool has_sum = false;
  for (size_t i = 1; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (cell.empty()) continue;
    const auto is_longer = [&](const SampledRow& other) {
      return whole_digits(cell_at(other, i)).size() > whole_digits(cell).size();
    };
    if (!is_figure(cell) || std::ranges::any_of(head, is_longer)) return false;
    has_sum = has_sum || may_be_sum(cell, head, i);
  }
  return has_sum;
}

}  // namespace

size_t count_titles(SampledRows top) {
  size_t widest_title = 0;
  for (size_t titles = 1; titles + 1 < top.size(); ++titles) {
    widest_title = std::max(widest_title, count_filled(top[titles - 1]));
    const SampledRow& header = top[titles];
    const SampledRows body = top.subspan(titles + 1);
    const size_t names = count_filled(header);
    const size_t fullest = count_filled(*std::ranges::max_element(body, {}, count_filled));
    const bool names_most = names + 1 >= fullest || 4 * names >= 3 * fullest;
    const bool starts_sparsely = count_filled(top.front()) <= std::max<size_t>(2, names / 2);
    if (names <= widest_title || !names_most || !starts_sparsely || !may_be_header(header, body.front())) continue;
    // A table's index column often has no name.
    if (cell_at(top.front(), 0).empty() && count_filled(top.front()) + 1 >= fullest) return 0;
    // A header with a gap, above a table of words, looks like a title above a header.
    const auto has_figure = [](const SampledRow& row) { return std::ranges::any_of(row.cells, is_figure); };
    if (extent_of(top.front()) >= extent_of(header) && !has_figure(top.front()) &&
        std::ranges::none_of(body, has_figure))
      return 0;
    const auto overhangs = [&](const SampledRow& row) { return extent_of(row) > extent_of(header); };
    const size_t fuller =
        std::ranges::count_if(body, [&](const auto& row) { return count_filled(row) > widest_title; });
    if (std::ranges::none_of(body, overhangs) && 2 * fuller >= body.size()) return titles;
  }
  return count_labels(top);
}

bool starts_with_units(SampledRows head) {
  if (head.size() < 2 || std::ranges::any_of(head.front().cells, is_figure)) return false;
  // A key such as A100 may stand above keys that are all digits.
  if (std::ranges::any_of(cell_at(head.front(), 0), is_digit)) return false;
  const SampledRows body = head.subspan(1);
  size_t signs = 0;
  size_t words_over_figures = 0;
  for (size_t i = 0; i < head.front().cells.size(); ++i) {
    const std::string& cell = head.front().cells[i];
    const auto has_figure = [&](const SampledRow& row) { return is_figure(cell_at(row, i)); };
    const auto has_word = [&](const SampledRow& row) { return !cell_at(row, i).empty() && !has_figure(row); };
    if (cell.empty() && is_always_filled(body, i)) ++signs;
    // The last row may be a total, with a word in any column.
    const SampledRows inner = body.first(std::max<size_t>(body.size() - 1, 1));
    // In a row that lacks its first cell, which is mostly the key, a dash says "no unit" and not "no value".
    if (is_among(lower(cell), {"", "?", "n/a", "#n/a", "na", "nan", "null", "none", "tbd", "unknown"}) ||
        (cell == "-" && !head.front().cells[0].empty()) || std::ranges::none_of(inner, has_figure) ||
        std::ranges::any_of(inner, has_word))
      continue;
    ++words_over_figures;
    if (cell.starts_with('[') || cell.starts_with('(')) ++signs;
  }
  return words_over_figures > 0 && words_over_figures + signs > 1;
}

size_t count_totals(SampledRows tail, SampledRows head) {
  size_t count = 0;
  for (size_t i = tail.size(); i-- > 1;) {
    if (is_labelled_total(tail[i], tail[i - 1]) || is_bare_total(tail[i], head)) {
      count = tail.size() - i;
    } else if (count_filled(tail[i]) > 1) {
      break;
    }
  }
  return count;
}

}  // namespace anydelta
