#include "setup/column_names.h"

#include <algorithm>

#include "base/text.h"

namespace anydelta {
namespace {

/// "lastChanged_At" as last, changed, at.
Names words_of(std::string_view name) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto is_between = [&](size_t at, char first, char last) { return name[at] >= first && name[at] <= last; };
    if (i > 0 && is_between(i, 'A', 'Z') && is_between(i - 1, 'a', 'z')) spaced += ' ';
    spaced += std::string_view("_-./").find(name[i]) == std::string_view::npos ? name[i] : ' ';
  }
  return split(lower(trim(spaced)), ' ');
}

}  // namespace

Hint hint_of(std::string_view column) {
  const Names words = words_of(column);
  const auto has = [&](std::string_view list) {
    const Names known = split(list, ' ');
    return std::ranges::find_first_of(words, known) != words.end();
  };
  if (words.size() == 1 && has("mandt mandant client rclnt")) return Hint::client;
  if (column == "column_1" || has("unnamed rownum rowid") || lower(column) == "index") return Hint::row_number;
  if (has("aezet aetim aeuhr aezeit utime")) return Hint::changed_time;
  if (has("erzet ertim eruhr erzeit cputm")) return Hint::created_time;
  if (has("by user count")) return has("count") ? Hint::quantity : Hint::none;
  if (has("loaded extracted exported ingested etl") ||
      (has("load extract extraction export") && has("date time timestamp ts at")))
    return Hint::load_stamp;
  if (has("aedat aedtm laeda upddt updat udate updated update modified mod changed change lastmodified "
          "lastmodifieddate systemmodstamp mtime"))
    return Hint::changed;
  if (has("erdat ersda cpudt created creation create inserted createddate ctime")) return Hint::created;
  if (has("date day datum calday") || (words.back().size() <= 6 && words.back().ends_with("dat"))) return Hint::date;
  if (has("id uuid guid key no nr num number code zip plz postcode phone year month gjahr version") ||
      words.back().ends_with("nr"))
    return Hint::identifier;
  if (has("price preis netpr rate ratio percent pct kurs kursf lat lon lng latitude longitude avg average score"))
    return Hint::rate;
  if (has("amount betrag qty quantity menge kwmeng fkimg lfimg total sum revenue sales cost units stock netwr dmbtr "
          "wrbtr"))
    return Hint::quantity;
  return Hint::none;
}

}  // namespace anydelta
