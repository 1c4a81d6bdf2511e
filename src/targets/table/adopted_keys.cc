#include "targets/table/adopted_keys.h"

#include <algorithm>

namespace anydelta {
namespace {

constexpr size_t kKeysToTry = 100'000;

bool may_hold_other_spellings(const Table& table, const Schema& actual) {
  return std::ranges::any_of(table.design().matched, [&](size_t i) {
    const Kind wanted = table.design().columns[i].type.kind;
    const Kind held = actual[require_column(actual, table.columns()[i].name, "the target")].type.kind;
    return wanted != Kind::text && (held == Kind::text || (!table.dialect().types.enforced && held != Kind::integer));
  });
}

[[noreturn]] void refuse_keys(const std::string& names) {
  throw_fault("some of its keys in ", printable(names),
              " are not spelled as anydelta writes them, so changes would not find their rows. Give the column the "
              "feed's type, spell the keys as `anydelta show` does, or empty the table");
}

/// The first keys, as the feed would have them.
PackedRows read_held_keys(TableWriter& writer, const std::string& names) {
  const TableDesign& design = writer.table.design();
  TextFormat format = writer.table.settings().options.text_format();
  format.is_own = true;
  const auto reader = writer.database.query(cat("select ", names, " from ", writer.table.quoted_name()),
                                            {.format = format, .origin = "the table"});
  PackedRows keys;
  Row row;
  row.resize(design.columns.size());
  for_each_row(*reader, [&](Cells held) {
    if (keys.size() == kKeysToTry) return;
    for (size_t at = 0; const size_t i : design.matched) {
      if (!convert_value(held[at], reader->header()->columns[at].type, design.columns[i].type, format, row, i))
        refuse_keys(names);
      ++at;
    }
    keys.add(row.cells(), 0);
  });
  return keys;
}

}  // namespace

void require_findable_keys(TableWriter& writer) {
  const Table& table = writer.table;
  const TableDesign& design = table.design();
  if (design.keyless || !may_hold_other_spellings(table, writer.database.describe_table(table.name()))) return;
  Names quoted;
  for (const size_t i : design.matched) quoted.push_back(table.quoted(i));
  const std::string names = join(quoted);
  const PackedRows keys = read_held_keys(writer, names);
  writer.fill_stage([&](const auto& emit) {
    Row row;
    for (size_t at = 0; at < keys.size(); ++at) {
      unpack_row(keys[at], design.columns, row);
      for (size_t i = 0; i < row.size(); ++i) {
        if (!row[i] && lists_column(table.rules().numbered, table.columns()[i].name)) row[i] = "0";
      }
      emit(row.cells(), 0);
    }
  });
  int64_t found = 0;
  for (const std::string& matching : writer.matchings()) {
    found += writer.database
                 .fetch_integers(cat("select count(distinct s.", writer.serial(), ") from ", writer.staged(), " s, ",
                                     table.quoted_name(), " t where ", matching))
                 .at(0);
  }
  if (std::cmp_less(found, keys.size())) refuse_keys(names);
}

}  // namespace anydelta
