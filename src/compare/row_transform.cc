#include "compare/row_transform.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/error.h"
#include "compare/withheld_columns.h"
#include "rows/letter_case.h"

namespace anydelta {
namespace {

/// Fingerprints may be reused only while the same bytes would give the same stored row.
uint64_t seed_of(const RowTransform& transform, const RowRules& rules) {
  const Header& header = *transform.header;
  Layout meaning{.columns = transform.typed, .key = transform.source_of};
  meaning.columns.insert(meaning.columns.end(), header.columns.begin(), header.columns.end());
  for (size_t i = 0; i < transform.used.size(); ++i) {
    if (!transform.used[i]) meaning.ignored.push_back(i);
  }
  // An ignored column that `where` tests is hashed, but its stored value may be old. Any spare list will do for those.
  for (const size_t i : indices_of(rules.ignore, header.columns)) {
    if (transform.used[i]) meaning.dropped.push_back(i);
  }
  const NumberFormat& number = header.format.number;
  Names parts{meaning.serialize_plain(), header.spelling, header.format.date_pattern,
              cat(number.decimal, number.thousands), rules.where};
  for (const size_t i : transform.hashed) parts.push_back(cat("hash ", i));
  for (const size_t i : transform.nulled) parts.push_back(cat("null ", i));
  // Under `ignore`, a column that is no longer read keeps its stored values. Once it has left that list, they must go.
  for (const size_t i : transform.layout->ignored) {
    if (i >= transform.source_of.size() || transform.source_of[i] == kNoColumn) parts.push_back(cat("unread ", i));
  }
  for (const size_t i : transform.trimmed) parts.push_back(cat("trim ", i));
  for (const size_t i : transform.capitalised) parts.push_back(cat("capitals ", i));
  return hash64(pack_strings(parts));
}

/// The text columns among `names`. A database would test their values as they were, so `where` may not name them.
std::vector<size_t> evened_columns(const Names& names, const Schema& typed, const Names& tested) {
  std::vector<size_t> columns = indices_of(names, typed);
  std::erase_if(columns, [&](size_t i) { return typed[i].type.kind != Kind::text; });
  for (const size_t i : columns) {
    if (lists_column(tested, typed[i].name))
      throw_usage("`where` cannot test the column ", shown(typed[i].name),
                  " while its letter case or its blanks are ignored. Filter on another column");
  }
  return columns;
}

class TransformedChunk final : public InboundChunk {
 public:
  TransformedChunk(std::shared_ptr<const RowTransform> transform, std::unique_ptr<Chunk> chunk,
                   std::unique_ptr<Inspector> inspector)
      : InboundChunk(transform->layout, transform->header),
        transform_(std::move(transform)),
        chunk_(std::move(chunk)),
        inspector_(std::move(inspector)),
        filtered_(!transform_->where.is_trivial()),
        altered_(!transform_->converted.empty() || !transform_->hashed.empty() || !transform_->nulled.empty() ||
                 !transform_->trimmed.empty() || !transform_->capitalised.empty()),
        as_read_(!filtered_ && !altered_ && !header()->partial_rows &&
                 std::ranges::equal(transform_->source_of, std::views::iota(size_t{0}, header()->columns.size()))) {}

  std::span<const Fingerprint> prepare() override {
    fingerprints_.resize(chunk_->load());
    chunk_->fingerprint(transform_->seed, transform_->used, fingerprints_);
    if (!transform_->hashed.empty()) transform_->mask_key.seal(fingerprints_);
    if (inspector_) inspect();
    return fingerprints_;
  }

  RowMode read(size_t row, Row& out) override {
    RowMode mode = inspector_ ? modes_[row] : RowMode::put;
    if (mode == RowMode::skip) return mode;
    if (as_read_ && mode == RowMode::put) {
      chunk_->read(row, out);
      return mode;
    }
    const Row& cells = decode(row, transform_->hashed);
    const Schema& columns = layout().columns;
    out.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t source = transform_->source_of[i];
      if (source == kNoColumn) {
        // A member that a line lacks is NULL, whether or not an earlier line had it.
        out[i] = header()->open_ended ? Cell() : blank_of(columns[i]);
      } else {
        out[i] = cells[source];
      }
    }
    const bool reversed = mode == RowMode::reverse;
    if (reversed) {
      negate_measures(out, layout());
      mode = RowMode::remove;
    }
    if (header()->partial_rows) {
      if (mode != RowMode::patch) fill_absent(out, {}, columns);
      const auto is_absent = [&](size_t i) { return cells[i] == kAbsent; };
      if (std::ranges::any_of(transform_->where_columns, is_absent) && mode != RowMode::add)
        return mode == RowMode::patch ? RowMode::amend : mode;
    }
    if (!filtered_ || mode == RowMode::hold) return mode;
    if (mode == RowMode::add && transform_->where_tests_a_measure) {
      throw_fault(header()->place(position(row)), ": an additive row holds a difference, which `where` cannot test. ",
                  "Let `where` test only the key");
    }
    if (transform_->where.accepts(reversed ? with_measures_of(out, cells) : cells.cells())) return mode;
    if (mode == RowMode::add && !transform_->where_tests_only_the_key) {
      throw_fault(header()->place(position(row)),
                  ": an additive row does not meet `where`, so its sum would be incomplete. ",
                  "Let `where` test only the key");
    }
    return transform_->partial && layout().keyed() ? RowMode::leave : RowMode::skip;
  }

  uint64_t position(size_t row) const override { return chunk_->position(row); }

 private:
  /// The source's row as it was before its measures were negated.
  Cells with_measures_of(const Row& restored, const Row& source) {
    unreversed_.assign(source.cells());
    for (const size_t i : layout().measures) {
      if (transform_->source_of[i] != kNoColumn) unreversed_[transform_->source_of[i]] = restored[i];
    }
    return unreversed_.cells();
  }

  const Row& decode(size_t row, const std::vector<size_t>& hashed) {
    chunk_->read(row, raw_);
    if (!altered_) return raw_;
    typed_.assign(raw_.cells());
    for (const size_t i : transform_->converted) {
      if (header()->partial_rows && raw_[i] == kAbsent) continue;
      const Column& from = header()->columns[i];
      const Type& to = transform_->typed[i].type;
      if (!convert_value(raw_[i], from.type, to, header()->format, typed_, i)) {
        const std::string place = cat(header()->place(position(row)), ", column ", shown(from.name), ": ");
        if (const std::string advice = chunk_->advice_on(row); !advice.empty())
          throw_fault(place, "the value does not fit the type ", type_name(to), ". ", advice);
        throw_fault(place, contains(transform_->hashed, i)
                               ? cat("a masked value does not fit the type ", type_name(to),
                                     ". Correct it, or give the column another type in `types`")
                               : explain_misfit(raw_[i].value_or(""), to, header()->format));
      }
    }
    even_out_text();
    if (!transform_->unvetted.empty()) require_masked_members(row);
    for (const size_t i : transform_->nulled) typed_[i].reset();
    for (const size_t i : hashed) {
      if (!typed_[i] || (header()->partial_rows && typed_[i] == kAbsent)) continue;
      if (!hasher_) hasher_.emplace(transform_->mask_key);
      typed_.copy(i, to_hex(hasher_->hash(typed_[i].value_or(""))));
    }
    return typed_;
  }

  void even_out_text() {
    for (const size_t i : transform_->trimmed) {
      if (Cell& cell = typed_[i]) cell = trim(*cell);
    }
    for (const size_t i : transform_->capitalised) {
      if (!typed_[i]) continue;
      capitals_.clear();
      append_capitals(capitals_, typed_[i].value_or(""));
      typed_.copy(i, capitals_);
    }
  }

  /// Where each row names its own members, a masked one can change its name from one row to the next.
  void require_masked_members(size_t row) const {
    const auto fresh = std::ranges::find_if(transform_->unvetted, [&](size_t i) { return raw_[i].has_value(); });
    if (fresh == transform_->unvetted.end()) return;
    const Schema& columns = header()->columns;
    for (const auto* masked : {&transform_->hashed, &transform_->nulled}) {
      for (const size_t i : *masked) {
        if (!raw_[i])
          throw_fault(header()->place(position(row)), ": ",
                      may_have_moved(columns[i].name, columns[*fresh].name, "mask"));
      }
    }
  }

  void inspect() {
    modes_.resize(fingerprints_.size());
    for (size_t row = 0; row < fingerprints_.size(); ++row) {
      const Row& typed = decode(row, transform_->hashed_in_key);
      modes_[row] = inspector_->judge(raw_.cells(), typed.cells());
      inspector_->mark(raw_.cells(), fingerprints_[row]);
      if (modes_[row] != RowMode::put) fingerprints_[row] = {};
    }
    inspector_->finish();
  }

  std::shared_ptr<const RowTransform> transform_;
  std::unique_ptr<Chunk> chunk_;
  std::unique_ptr<Inspector> inspector_;
  bool filtered_;
  /// Some cells are converted, evened out or masked.
  bool altered_;
  /// The source's rows are the feed's just as they are.
  bool as_read_;
  std::vector<Fingerprint> fingerprints_;
  std::vector<RowMode> modes_;
  std::optional<ValueHasher> hasher_;
  Row raw_;
  Row typed_;
  Row unreversed_;
  std::string capitals_;
};

}  // namespace

void RowTransform::plan(const RowRules& rules, const Predicate& unbound_where, const Inspection& inspection) {
  typed = rules.typed(*header);
  partial = inspection.partial;
  std::vector<bool> kept(typed.size());
  for (const size_t i : source_of) {
    if (i != kNoColumn) kept[i] = true;
  }
  std::vector<bool> needed = used = kept;
  for (const size_t i : indices_of(rules.ignore, header->columns)) used[i] = false;
  mask_key = rules.mask_key;
  for (const size_t i : indices_of(rules.masked_names(), header->columns)) {
    const std::string& name = header->columns[i].name;
    const Mask mask = kept[i] ? rules.mask_of(name) : Mask::none;
    if (mask == Mask::hash) hashed.push_back(i);
    if (mask == Mask::hash && lists_column(rules.key, name)) hashed_in_key.push_back(i);
    if (mask != Mask::null) continue;
    nulled.push_back(i);
    needed[i] = used[i] = false;
  }
  rules.require_unmasked(inspection.columns, "`delta` would keep or quote its values. Let `delta` use another column");
  for (const std::string& name : inspection.columns) needed[require_source_column(*header, name, "delta")] = true;
  Names tested;
  unbound_where.collect_columns(tested);
  rules.require_unmasked(tested, "`where` cannot test it. Filter in a `query`, or on another column");
  Header testable = *header;
  for (const std::string& name : tested) {
    if (header->open_ended && !find_column(header->columns, name)) {
      if (!find_column(testable.columns, name)) testable.columns.push_back({.name = name});
      where_tests_only_the_key = false;
      continue;
    }
    const size_t i = where_columns.emplace_back(require_source_column(*header, name, "where"));
    needed[i] = used[i] = true;
    where_tests_a_measure |= kept[i] && lists_column(rules.measures, name);
    where_tests_only_the_key &= lists_column(rules.key, name);
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] && typed[i].type != header->columns[i].type) converted.push_back(i);
  }
  trimmed = evened_columns(rules.ignore_blanks, typed, tested);
  capitalised = evened_columns(rules.ignore_case, typed, tested);
  where = unbound_where.bind(rules.typed(testable));
  seed = seed_of(*this, rules);
}

std::unique_ptr<InboundChunk> transform_chunk(std::shared_ptr<const RowTransform> transform,
                                              std::unique_ptr<Chunk> chunk, std::unique_ptr<Inspector> inspector) {
  return std::make_unique<TransformedChunk>(std::move(transform), std::move(chunk), std::move(inspector));
}

}  // namespace anydelta
