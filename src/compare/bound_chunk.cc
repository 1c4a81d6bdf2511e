#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "compare/binder.h"

namespace anydelta {
namespace {

class BoundChunk final : public InboundChunk {
 public:
  BoundChunk(std::shared_ptr<const Binder::Binding> binding, std::unique_ptr<Chunk> chunk,
             std::unique_ptr<Inspector> inspector)
      : InboundChunk(binding->layout, binding->header),
        binding_(std::move(binding)),
        chunk_(std::move(chunk)),
        inspector_(std::move(inspector)),
        filtered_(!binding_->where.is_trivial()),
        as_read_(!filtered_ && binding_->converted.empty() && !header()->partial_rows &&
                 std::ranges::equal(binding_->source_of, std::views::iota(size_t{0}, header()->columns.size()))) {}

  std::span<const Fingerprint> prepare() override {
    fingerprints_.resize(chunk_->load());
    chunk_->fingerprint(binding_->seed, binding_->used, fingerprints_);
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
    const Row& cells = decode(row);
    const Schema& columns = layout().columns;
    out.resize(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t source = binding_->source_of[i];
      if (source == Binder::Binding::kAbsent) {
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
      if (std::ranges::any_of(binding_->where_columns, is_absent) && mode != RowMode::add)
        return mode == RowMode::patch ? RowMode::amend : mode;
    }
    if (!filtered_ || mode == RowMode::hold) return mode;
    if (mode == RowMode::add && binding_->where_tests_a_measure) {
      throw_fault(header()->place(position(row)), ": an additive row holds a difference, which `where` cannot test. ",
                  "Let `where` test only the key");
    }
    if (binding_->where.accepts(reversed ? with_measures_of(out, cells) : cells.cells())) return mode;
    if (mode == RowMode::add) {
      throw_fault(header()->place(position(row)),
                  ": an additive row does not meet `where`, so its sum would be incomplete. ",
                  "Let `where` test only the key");
    }
    return binding_->partial && layout().keyed() ? RowMode::leave : RowMode::skip;
  }

  uint64_t position(size_t row) const override { return chunk_->position(row); }

 private:
  /// The source's row as it was before its measures were negated.
  Cells with_measures_of(const Row& restored, const Row& source) {
    unreversed_.assign(source.cells());
    for (const size_t i : layout().measures) {
      if (binding_->source_of[i] != Binder::Binding::kAbsent) unreversed_[binding_->source_of[i]] = restored[i];
    }
    return unreversed_.cells();
  }

  const Row& decode(size_t row) {
    chunk_->read(row, raw_);
    if (binding_->converted.empty()) return raw_;
    typed_.assign(raw_.cells());
    for (const size_t i : binding_->converted) {
      if (header()->partial_rows && raw_[i] == kAbsent) continue;
      const Column& from = header()->columns[i];
      const Type& to = binding_->typed[i].type;
      if (!convert_value(raw_[i], from.type, to, header()->format, typed_, i)) {
        throw_fault(header()->place(position(row)), ", column ", shown(from.name), ": ",
                    explain_misfit(raw_[i].value_or(""), to, header()->format));
      }
    }
    return typed_;
  }

  void inspect() {
    modes_.resize(fingerprints_.size());
    for (size_t row = 0; row < fingerprints_.size(); ++row) {
      const Row& typed = decode(row);
      modes_[row] = inspector_->judge(raw_.cells(), typed.cells());
      inspector_->mark(raw_.cells(), fingerprints_[row]);
      if (modes_[row] != RowMode::put) fingerprints_[row] = {};
    }
    inspector_->finish();
  }

  std::shared_ptr<const Binder::Binding> binding_;
  std::unique_ptr<Chunk> chunk_;
  std::unique_ptr<Inspector> inspector_;
  bool filtered_;
  /// The source's rows are the feed's just as they are.
  bool as_read_;
  std::vector<Fingerprint> fingerprints_;
  std::vector<RowMode> modes_;
  Row raw_;
  Row typed_;
  Row unreversed_;
};

}  // namespace

std::unique_ptr<InboundChunk> make_bound_chunk(std::shared_ptr<const Binder::Binding> binding,
                                               std::unique_ptr<Chunk> chunk, std::unique_ptr<Inspector> inspector) {
  return std::make_unique<BoundChunk>(std::move(binding), std::move(chunk), std::move(inspector));
}

}  // namespace anydelta
