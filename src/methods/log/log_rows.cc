#include "methods/log/log_rows.h"

#include <algorithm>

namespace anydelta {
namespace {

/// Follows the source's columns in each row, with the `RowMode` as one byte. No source has a column of that name.
constexpr std::string_view kModeColumn = "\1mode";
/// Past so many, one read of all rows is quicker.
constexpr size_t kMostSoughtKeys = 100'000;
constexpr size_t kKeysPerLookUp = 500;

bool is_value(const Cell& cell) { return cell != kAbsent && cell != kUnknown; }

/// Whether a database is sure to find a value of this column by its constant.
bool is_found_by_constant(const Column& column) {
  if (column.spelled_out) return column.native.declaration == "uuid";
  const Kind kind = column.type.kind;
  return kind == Kind::text || kind == Kind::date || kind == Kind::timestamp || column.type.is_exact_number();
}

}  // namespace

class LogRows::ChangeChunk final : public Chunk {
 public:
  /// What all chunks of a read have in common.
  struct Plan {
    HeaderPtr header;
    /// For each column of the header, its place in the log's rows.
    std::vector<size_t> places;
    /// Among the header's columns.
    std::vector<size_t> key;
    /// Their stored values may be old, and so cannot complete a row.
    std::vector<size_t> ignored;
    uint64_t from;
    uint64_t until;
  };

  ChangeChunk(LogRows& owner, std::shared_ptr<const Plan> plan, BlockKeeper::Kept block)
      : Chunk(plan->header), owner_(owner), plan_(std::move(plan)), block_(std::move(block)) {}

  size_t load() override {
    const std::string bytes = std::exchange(block_, nullptr)();
    for (std::string_view rest = bytes; !rest.empty();) {
      LogRecord record = LogRecord::take(rest);
      if (record.at < plan_->from || record.at >= plan_->until) continue;
      if (record.kind == LogRecord::Kind::doubt) throw NeedsFullRead(std::string(record.packed));
      const bool has_before = record.kind != LogRecord::Kind::insert;
      const bool has_after = record.kind != LogRecord::Kind::remove;
      if (has_before) take_row(record.packed, before_);
      if (has_after) take_row(record.packed, after_);
      for (size_t i = 0; has_before && has_after && i < after_.size(); ++i) {
        if (after_[i] == kAbsent) after_[i] = before_[i];
      }
      plan_->key.empty() ? add_keyless(record.at, has_before, has_after) : add_keyed(has_before, has_after);
    }
    return rows_.size();
  }

  /// A row that comes from the log has nearly always changed, so it has none.
  void fingerprint(uint64_t /*seed*/, const std::vector<bool>& /*used*/, std::span<Fingerprint> /*out*/) override {}
  void read(size_t row, Row& out) override { unpack_row(rows_[row], header()->columns, out); }
  uint64_t position(size_t row) const override { return row + 1; }
  /// Asked of a value that does not fit its type. The log would give it for ever, though the table may be mended.
  std::string advice_on(size_t /*row*/) const override {
    throw NeedsFullRead("the log held a value that does not fit its type");
  }

 private:
  void take_row(std::string_view& packed, std::vector<Cell>& out) {
    logged_.resize(owner_.table_.columns.size());
    for (Cell& cell : logged_) cell = take_cell(packed);
    out.clear();
    for (const size_t place : plan_->places) out.push_back(logged_[place]);
  }

  void add(RowMode mode, std::vector<Cell>& row) {
    const auto byte = static_cast<char>(mode);
    row.emplace_back(std::string_view(&byte, 1));
    rows_.add(row, 0);
    row.pop_back();
  }

  void add_removal(const std::vector<Cell>& row) {
    // `where` does not test a cell that is absent.
    key_only_.assign(row.size(), owner_.where_.is_trivial() ? Cell() : kAbsent);
    for (const size_t i : plan_->key) key_only_[i] = row[i];
    add(RowMode::remove, key_only_);
  }

  void require_known(const Cell& cell, size_t column) const {
    if (is_value(cell)) return;
    const std::string name = shown(header()->columns[column].name);
    if (cell == kUnknown) throw NeedsFullRead(cat("the log does not hold the column ", name, " of a changed row"));
    throw NeedsFullRead(cat("the log does not hold the former value of ", name, ". It would after `",
                            owner_.table_.to_log_old_rows, '`'));
  }

  void add_keyless(uint64_t at, bool has_before, bool has_after) {
    if (at < owner_.overlap_) throw NeedsFullRead("the table has no key, and was changed while it was read");
    for (size_t i = 0; i < plan_->places.size(); ++i) {
      if (has_before) require_known(before_[i], i);
      if (has_after) require_known(after_[i], i);
    }
    if (has_before) add(RowMode::remove, before_);
    if (has_after) add(RowMode::append, after_);
  }

  void add_keyed(bool has_before, bool has_after) {
    bool keeps_key = has_before && has_after;
    for (const size_t i : plan_->key) {
      if (has_before) require_known(before_[i], i);
      if (has_after) require_known(after_[i], i);
      keeps_key = keeps_key && before_[i] == after_[i];
    }
    if (has_before && !keeps_key) {
      add_removal(before_);
      if (!owner_.is_key_strict_) owner_.seek(before_, plan_->key);
    }
    if (!has_after) return;
    // A row that fails `where` is passed over, so the one that it replaces must go first.
    const bool is_filtered = !owner_.where_.is_trivial();
    const bool is_whole = std::ranges::all_of(after_, is_value);
    const bool can_patch = !is_whole && keeps_key && !is_filtered && std::ranges::count(after_, kUnknown) == 0 &&
                           std::ranges::all_of(plan_->ignored, [&](size_t i) { return is_value(after_[i]); });
    const bool is_sought = !owner_.is_key_strict_ || (!is_whole && !can_patch);
    if (is_filtered || is_sought) add_removal(after_);
    is_sought ? owner_.seek(after_, plan_->key) : add(is_whole ? RowMode::put : RowMode::patch, after_);
  }

  LogRows& owner_;
  std::shared_ptr<const Plan> plan_;
  BlockKeeper::Kept block_;
  PackedRows rows_;
  std::vector<Cell> logged_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
  std::vector<Cell> key_only_;
};

class LogRows::ChangeReader final : public Reader {
 public:
  ChangeReader(LogRows& owner, ChangeChunk::Plan plan, SharedLog::Blocks blocks)
      : owner_(owner), plan_(std::make_shared<ChangeChunk::Plan>(std::move(plan))), blocks_(std::move(blocks)) {}

  HeaderPtr header() override { return plan_->header; }
  std::unique_ptr<Chunk> next() override {
    BlockKeeper::Kept block = blocks_();
    return block ? std::make_unique<ChangeChunk>(owner_, plan_, std::move(block)) : nullptr;
  }

 private:
  LogRows& owner_;
  std::shared_ptr<const ChangeChunk::Plan> plan_;
  SharedLog::Blocks blocks_;
};

/// Judges the rows of a look-up. Two with one key are for a full read to judge, as `on_duplicate` says.
class LogRows::Judge final : public Inspector {
 public:
  Judge(LogRows& owner, const Schema& typed)
      : owner_(owner), where_(owner.where_.bind(typed)), key_(indices_of(owner.rules_.key, typed)) {}

  RowMode judge(Cells /*raw*/, Cells typed) override {
    if (!where_.accepts(typed)) return RowMode::skip;
    std::string key;
    for (const size_t i : key_) append_cell(key, typed[i]);
    const std::scoped_lock lock(owner_.mutex_);
    if (!owner_.found_.insert(std::move(key)).second) throw NeedsFullRead("two rows have the same key");
    return RowMode::put;
  }

 private:
  LogRows& owner_;
  Predicate where_;
  std::vector<size_t> key_;
};

LogRows::LogRows(const SqlSource& source, const RowRules& rules, const LoggedTable& table, uint64_t overlap)
    : source_(source), rules_(rules), table_(table), overlap_(overlap), where_(Predicate::parse(rules.where)) {
  const Schema columns = rules.key.empty() ? Schema() : source.columns_of({.only_columns = rules.key});
  for (const std::string& name : rules.key) key_.push_back(columns[require_column(columns, name, "`key`")]);
  const auto is_in_key = [&](const std::string& name) { return lists_column(rules.key, name); };
  is_key_strict_ =
      std::ranges::any_of(table.unique_keys, [&](const Names& key) { return std::ranges::all_of(key, is_in_key); });
  // A masked value must not stand in a statement.
  can_look_up_ = std::ranges::all_of(key_, [&](const Column& column) {
    return is_found_by_constant(column) && rules.mask_of(column.name) == Mask::none;
  });
}

Inspection LogRows::inspection() {
  struct ModeInRow final : Inspector {
    RowMode judge(Cells raw, Cells /*typed*/) override { return static_cast<RowMode>(raw.back().value_or("").at(0)); }
  };
  return {.control_columns = {std::string(kModeColumn)},
          .start = [this](const Chunk& chunk, const Schema& typed) -> std::unique_ptr<Inspector> {
            if (chunk.header()->partial_rows) return std::make_unique<ModeInRow>();
            return std::make_unique<Judge>(*this, typed);
          }};
}

std::unique_ptr<Reader> LogRows::read(SharedLog::Blocks blocks, const Selection& selection, uint64_t from,
                                      uint64_t until) {
  Header header = source_.origin();
  header.columns = source_.columns_of(selection);
  header.key = rules_.key;
  header.unit = "change";
  header.ordered = header.partial_rows = true;
  ChangeChunk::Plan plan{.from = from, .until = until};
  for (const Column& column : header.columns) {
    const auto place = std::ranges::find(table_.columns, column.name);
    if (place == table_.columns.end()) throw NeedsFullRead("the source's columns have changed");
    plan.places.push_back(place - table_.columns.begin());
  }
  for (const Column& column : key_) plan.key.push_back(require_column(header.columns, column.name, "`key`"));
  plan.ignored = indices_of(rules_.ignore, header.columns);
  header.columns.push_back({.name = std::string(kModeColumn)});
  plan.header = std::make_shared<Header>(std::move(header));
  return std::make_unique<ChangeReader>(*this, std::move(plan), std::move(blocks));
}

void LogRows::seek(Cells row, const std::vector<size_t>& key) {
  std::string packed;
  for (const size_t i : key) {
    if (!can_look_up_ || !row[i])
      throw NeedsFullRead("the log does not hold all of a changed row, which cannot be looked up by its key");
    append_cell(packed, row[i]);
  }
  const std::scoped_lock lock(mutex_);
  sought_.insert(std::move(packed));
  if (sought_.size() > kMostSoughtKeys)
    throw NeedsFullRead(cat("the log does not hold all of more than ", with_commas(kMostSoughtKeys), " changed rows"));
}

std::optional<Selection> LogRows::next_look_up() {
  if (sought_.empty()) return std::nullopt;
  found_.clear();
  const Dialect& dialect = source_.dialect();
  Names tests;
  while (!sought_.empty() && tests.size() < kKeysPerLookUp) {
    const std::string packed = std::move(sought_.extract(sought_.begin()).value());
    Names parts;
    for (std::string_view rest = packed; const Column& column : key_) {
      const std::string constant = dialect.literal(take_cell(rest).value_or(""), column.type);
      parts.push_back(key_.size() == 1 ? constant : cat("t.", dialect.quote(column.name), " = ", constant));
    }
    tests.push_back(join(parts, " and "));
  }
  return Selection{.sql_condition = key_.size() == 1 ? dialect.in_list("t." + dialect.quote(key_[0].name), tests, false)
                                                     : cat('(', join(tests, " or "), ')')};
}

}  // namespace anydelta
