#include "targets/table/table_writer.h"

#include <algorithm>

#include "rows/calendar.h"

namespace anydelta {
namespace {

/// How many groups or distinct rows are collected before they are written.
constexpr size_t kBatch = 50'000;
/// The staging table's own column: the operation, or for a keyless delete the number of copies.
constexpr std::string_view kMark = "_anydelta_mark";

int64_t mark_of(Operation operation) { return static_cast<int64_t>(operation); }

}  // namespace

void GroupSums::add(Cells row, int sign) {
  const size_t groups = design_->matched.size();
  std::string key;
  for (size_t i = 0; i < groups; ++i) append_cell(key, row[design_->sources[i]]);
  Names& sums = groups_.try_emplace(std::move(key), design_->columns.size() - groups, "0").first->second;
  for (size_t i = groups; i < design_->sources.size(); ++i) {
    const Cell& value = row[design_->sources[i]];
    if (!value) continue;
    if (!is_digit(value->back()))
      throw_fault("the measure ", shown(design_->columns[i].name), " holds ", *value,
                  ", which has no sum. Correct the source, run the feed, and then `resend` the target");
    sums[i - groups] = add_numbers(sums[i - groups], sign < 0 ? negate_number(*value) : std::string(*value));
  }
  sums.back() = add_numbers(sums.back(), sign < 0 ? "-1" : "1");
}

void GroupSums::drain(const std::function<void(Cells)>& emit) {
  std::vector<Cell> cells;
  for (const auto& [key, sums] : groups_) {
    if (std::ranges::count(sums, "0") == std::ssize(sums)) continue;
    cells.clear();
    for (std::string_view rest = key; !rest.empty();) cells.push_back(take_cell(rest));
    cells.insert(cells.end(), sums.begin(), sums.end());
    emit(cells);
  }
  groups_.clear();
}

TableWriter::TableWriter(Database& database, Table& table, const TargetSettings& settings)
    : database_(database),
      dialect_(database.dialect()),
      table_(table),
      settings_(settings),
      names_(column_names(table.columns())),
      stage_columns_(table.columns()) {
  if (settings.mode == TargetMode::history) return;
  stage_columns_.push_back({.name = std::string(kMark), .type = {.kind = Kind::integer}});
  // Made from the table itself, a stage has its very types and collations, whoever created it.
  const auto create = [&](const std::string& select) {
    const std::string name = "anydelta_" + to_hex(bytes_of(random_id()));
    database_.execute(dialect_.create_temporary(name, select, table.quoted_name()));
    return dialect_.temporary_name(name);
  };
  const std::string columns = dialect_.quote_all(names_);
  stage_ = create(cat(columns, ", 2147483647 ", dialect_.quote(kMark)));
  if (table.design().keyless) survivors_ = create(columns);
}

void TableWriter::drop_stages() {
  for (const std::string& stage : {stage_, survivors_}) {
    if (!stage.empty()) database_.execute("drop table " + stage);
  }
}

Cells TableWriter::row_of(const Change& change, const Shipment& shipment) {
  if (settings_.mode == TargetMode::mirror) return change.latest();
  const Cells cells = change.latest();
  const bool removed = change.operation == Operation::remove;
  row_.resize(cells.size() + 2);
  for (size_t i = 0; i < cells.size(); ++i)
    row_[i] = removed && !contains(table_.design().matched, i) ? Cell() : cells[i];
  if (settings_.mode == TargetMode::upsert) {
    row_[cells.size()] = removed ? "D" : "A";
    row_.copy(cells.size() + 1, cat(shipment.position.request));
  } else if (!row_[cells.size()]) {
    row_.copy(cells.size(), timestamp_text(shipment.time));
  }
  return row_.cells();
}

void TableWriter::load(const Shipment& image) {
  if (settings_.mode == TargetMode::history || settings_.mode == TargetMode::additive) {
    table_.index_if_new();
    apply(image);
    return;
  }
  database_.load(table_.quoted_name(), table_.columns(), [&](const auto& emit) {
    image.play([&](const Change& change) { emit(table_.present(row_of(change, image))); });
  });
  table_.index_if_new();
}

void TableWriter::apply(const Shipment& changes) {
  if (settings_.mode == TargetMode::history) {
    append_history(changes);
  } else if (settings_.mode == TargetMode::additive) {
    apply_sums(changes);
  } else if (table_.design().keyless) {
    apply_keyless(changes);
  } else {
    apply_keyed(changes, false);
  }
}

void TableWriter::repeat(const Shipment& changes) {
  if (settings_.mode != TargetMode::history) {
    apply_keyed(changes, true);
    return;
  }
  database_.execute(
      cat("delete from ", table_.quoted_name(), " where ", table_.added("_request"), " = ", changes.position.request));
  append_history(changes);
}

void TableWriter::append_history(const Shipment& shipment) {
  Shaper shaper(settings_.shape, shipment.position.layout, true, settings_.feed);
  shaper.start(shipment.position.request, shipment.time);
  const std::string request = cat(shipment.position.request);
  std::vector<Cell> row;
  database_.load(table_.quoted_name(), table_.columns(), [&](const auto& emit) {
    const Shaper::Emit present = [&](Cells cells) {
      row.assign(cells.begin(), cells.end());
      if (settings_.shape == Shape::debezium) row.emplace_back(request);
      emit(table_.present(row));
    };
    shipment.play([&](const Change& change) { shaper.add(change, present); });
  });
}

void TableWriter::fill_stage(const std::function<void(const std::function<void(Cells, int64_t)>&)>& rows) {
  if (!patterns_.empty()) database_.execute("delete from " + stage_);
  patterns_.clear();
  const std::vector<size_t>& matched = table_.design().matched;
  NullPattern pattern(table_.design().keyless ? 0 : matched.size());
  std::vector<Cell> staged;
  database_.load(stage_, stage_columns_, [&](const auto& emit) {
    rows([&](Cells cells, int64_t mark) {
      cells = table_.present(cells);
      for (size_t i = 0; i < pattern.size(); ++i) pattern[i] = !cells[matched[i]];
      patterns_.insert(pattern);
      const std::string number = cat(mark);
      staged.assign(cells.begin(), cells.end());
      staged.emplace_back(number);
      emit(staged);
    });
  });
  if (!dialect_.statements.analyze.empty()) {
    Names judged{std::string(kMark)};
    for (const size_t i : matched) judged.push_back(names_[i]);
    database_.execute(
        filled(dialect_.statements.analyze, {{"table", stage_}, {"columns", dialect_.quote_all(judged)}}));
  }
}

std::string TableWriter::matching(const NullPattern& pattern) const {
  Names tests{"1 = 1"};
  for (size_t i = 0; i < pattern.size(); ++i) {
    const std::string name = dialect_.quote(names_[table_.design().matched[i]]);
    tests.push_back(pattern[i] ? cat("t.", name, " is null and s.", name, " is null") : cat("t.", name, " = s.", name));
  }
  return join(tests, " and ");
}

std::string TableWriter::marked(std::string_view test, Operation operation) const {
  return cat("s.", dialect_.quote(kMark), ' ', test, ' ', mark_of(operation));
}

void TableWriter::insert_staged(const std::string& condition) {
  database_.execute(cat("insert into ", table_.quoted_name(), " (", dialect_.quote_all(names_), ") select ",
                        dialect_.quote_all(names_, "s."), " from ", stage_, " s where ", condition));
}

void TableWriter::insert_unmatched(const std::string& condition) {
  for (const NullPattern& pattern : patterns_) {
    Names tests{condition};
    for (size_t i = 0; i < pattern.size(); ++i) {
      tests.push_back(
          cat("s.", dialect_.quote(names_[table_.design().matched[i]]), pattern[i] ? " is null" : " is not null"));
    }
    tests.push_back(cat("not exists (select 1 from ", table_.quoted_name(), " t where ", matching(pattern), ')'));
    insert_staged(join(tests, " and "));
  }
}

int64_t TableWriter::update_matched(const std::string& condition, const Assignments& set) {
  int64_t rows = 0;
  if (set.empty()) return rows;
  for (const NullPattern& pattern : patterns_) {
    rows += database_.execute(
        dialect_.update_from(table_.quoted_name(), stage_, cat(matching(pattern), " and ", condition), set));
  }
  return rows;
}

TableWriter::Assignments TableWriter::assignments(bool adding) const {
  Assignments set;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (contains(table_.design().matched, i)) continue;
    const std::string name = dialect_.quote(names_[i]);
    set.emplace_back(names_[i],
                     adding ? dialect_.exact_sum("t." + name, "s." + name, table_.columns()[i].type) : "s." + name);
  }
  return set;
}

void TableWriter::apply_keyed(const Shipment& shipment, bool repeating) {
  std::map<Operation, int64_t> counts;
  fill_stage([&](const auto& emit) {
    shipment.play([&](const Change& change) {
      const Operation operation =
          repeating && change.operation == Operation::insert ? Operation::update : change.operation;
      ++counts[operation];
      emit(row_of(change, shipment), mark_of(operation));
    });
  });
  if (settings_.mode == TargetMode::upsert) {
    update_matched("1 = 1", assignments(false));
    insert_unmatched("1 = 1");
  } else if (settings_.mode == TargetMode::scd2) {
    // A clock that went back must not end a version before it began.
    const std::string from = table_.added("_valid_from");
    const std::string end = cat("case when s.", from, " < t.", from, " then t.", from, " else s.", from, " end");
    update_matched(cat("t.", table_.added("_valid_to"), " is null"), {{names_.back(), end}});
    insert_staged(marked("<>", Operation::remove));
  } else {
    for (const NullPattern& pattern : counts[Operation::remove] > 0 ? patterns_ : std::set<NullPattern>()) {
      database_.execute(dialect_.delete_using(table_.quoted_name(), stage_,
                                              cat(matching(pattern), " and ", marked("=", Operation::remove))));
    }
    // An updated row that someone has removed from the table comes back.
    const std::string updated = marked("=", Operation::update);
    if (counts[Operation::update] > 0 && update_matched(updated, assignments(false)) < counts[Operation::update]) {
      insert_unmatched(updated);
    }
    insert_staged(marked("=", Operation::insert));
  }
}

void TableWriter::apply_sums(const Shipment& shipment) {
  GroupSums sums(table_.design());
  const auto flush = [&] {
    fill_stage([&](const auto& emit) { sums.drain([&](Cells cells) { emit(cells, 0); }); });
    update_matched("1 = 1", assignments(true));
    insert_unmatched("1 = 1");
  };
  shipment.play([&](const Change& change) {
    if (change.operation != Operation::insert) sums.add(change.before, -1);
    if (change.operation != Operation::remove) sums.add(change.after, 1);
    if (sums.size() >= kBatch) flush();
  });
  flush();
  // Not before the end: a group's count may pass through zero while its sums do not.
  database_.execute(cat("delete from ", table_.quoted_name(), " where ", table_.added("_rows"), " = 0"));
}

/// SQL cannot delete just some of several equal rows, so all go, and those that should stay are put back.
void TableWriter::apply_keyless(const Shipment& shipment) {
  const std::string& target = table_.quoted_name();
  const std::string columns = dialect_.quote_all(names_);
  const std::string equal = dialect_.rows_equal(table_.columns());
  struct Copies {
    std::string packed;
    int64_t count = 0;
  };
  // By the row as the table has it: `date_format` can make different rows equal.
  std::map<std::string, Copies> copies;
  size_t bytes = 0;
  const auto remove = [&] {
    Row row;
    int64_t missing = 0;
    fill_stage([&](const auto& emit) {
      for (const auto& [presented, copy] : copies) {
        unpack_row(copy.packed, table_.design().columns, row);
        emit(row.cells(), copy.count);
        missing += copy.count;
      }
    });
    const std::string copy = dialect_.quote("_anydelta_copy");
    const std::string mark = dialect_.quote(kMark);
    const std::string numbered =
        cat("select ", dialect_.quote_all(names_, "t."), ", s.", mark, ", row_number() over (partition by ",
            dialect_.quote_all(names_, "s."), " order by s.", mark, ") ", copy, " from ", target, " t join ", stage_,
            " s on ", equal);
    missing += database_.execute(
        cat("insert into ", survivors_, " select ", columns, " from (", numbered, ") c where ", copy, " > ", mark));
    missing -= database_.execute(dialect_.delete_using(target, stage_, equal));
    // Such a row may still be there with another value, and nothing else would ever remove it.
    if (missing > 0) {
      throw_fault("the table lacks ", counted(missing, "row"),
                  " to be deleted, so it was altered. Run `anydelta resend ", settings_.name, "` to rebuild it");
    }
    database_.execute(cat("insert into ", target, " (", columns, ") select ", columns, " from ", survivors_));
    database_.execute("delete from " + survivors_);
    copies.clear();
    bytes = 0;
  };
  shipment.play([&](const Change& change) {
    if (change.operation != Operation::remove) return;
    std::string presented;
    append_cells(presented, table_.present(change.before));
    Copies& copy = copies[presented];
    if (copy.count++ == 0) append_cells(copy.packed, change.before);
    bytes += presented.size();
    if (copies.size() >= kBatch || bytes >= (32 << 20)) remove();
  });
  if (!copies.empty()) remove();
  database_.load(target, table_.columns(), [&](const auto& emit) {
    shipment.play([&](const Change& change) {
      if (change.operation == Operation::insert) emit(table_.present(change.after));
    });
  });
}

}  // namespace anydelta
