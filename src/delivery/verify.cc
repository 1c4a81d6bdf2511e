#include "compare/binder.h"
#include "compare/comparison.h"
#include "compare/segment_builder.h"
#include "delivery/delivery.h"
#include "sql/database.h"
#include "targets/modes/mode.h"
#include "targets/presentation.h"

namespace anydelta {
namespace {

constexpr size_t kExamples = 20;

/// A target's rows under the names and types of `layout`.
Inbound bind_target(Reader& reader, const Layout& layout, const TargetSettings& settings,
                    std::unique_ptr<Binder>& binder) {
  Layout named = layout;
  RowRules rules;
  for (Column& column : named.columns) {
    column.name = settings.renamed(column);
    column.former_names.clear();
    column.mask.clear();
    rules.columns.push_back(column.name);
    rules.types.emplace_back(column.name, column.type);
    require_column(reader.header()->columns, column.name, "the feed");
  }
  for (const size_t i : layout.key) rules.key.push_back(named.columns[i].name);
  for (const size_t i : layout.ignored) rules.ignore.push_back(named.columns[i].name);
  binder = std::make_unique<Binder>(rules, named, true);
  binder->open(reader.header(), {});
  return binder->stream(reader);
}

Image image_of(const RowProducer& rows, const Layout& layout, const DataFolder& data_folder,
               const Resources& resources) {
  SegmentBuilder segment(layout, data_folder, resources);
  rows([&](Cells cells) { segment.add(cells); });
  return {data_folder, {segment.finish()}};
}

/// The rows with only so much of each stamp as `date_format` spells.
RowProducer as_formatted(const Shipment& image, const TargetSettings& settings) {
  return [&](const auto& emit) {
    const Schema& columns = image.position.layout.columns;
    Presentation presentation(settings, columns);
    const TextFormat format = settings.options.text_format();
    Row row;
    image.play([&](const Change& change) {
      const Cells cells = change.after;
      row.assign(cells);
      const Cells written = presentation.present(cells);
      for (size_t i = 0; i < columns.size(); ++i) {
        if (!settings.options.date_format.empty() && columns[i].type.kind == Kind::timestamp &&
            !convert_value(written[i], {}, columns[i].type, format, row, i))
          row[i] = cells[i];
      }
      emit(row.cells());
    });
  };
}

/// The log leads from what should be there to what is.
std::string describe_difference(const Change& change, const Layout& layout) {
  const std::string row = layout.describe_identity(change.latest());
  if (change.operation == Operation::insert) return row + " should not be there";
  if (change.operation == Operation::remove) return row + " is missing";
  Names columns;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (change.before[i] != change.after[i]) columns.push_back(printable(layout.columns[i].name));
  }
  return cat(row, " differs in ", join(columns));
}

Change reversed(const Change& change) {
  Operation operation = change.operation;
  if (operation != Operation::update)
    operation = operation == Operation::insert ? Operation::remove : Operation::insert;
  return {.operation = operation, .before = change.after, .after = change.before};
}

/// Whether the target's row differs only by NULL in place of values.
bool only_lacks_values(const Change& difference) {
  return difference.operation == Operation::update &&
         std::ranges::equal(difference.before, difference.after,
                            [](const Cell& wanted, const Cell& held) { return !held || held == wanted; });
}

}  // namespace

bool Delivery::is_nulled_for_cause(const Position& at, const Change& difference) {
  if (settings_.mode->holds_sums || !only_lacks_values(difference)) return false;
  const TargetWrite write = [&](Target& into, const Shipment& rows) { into.apply(at, rows); };
  for (size_t i = 0; i < difference.after.size(); ++i) {
    if (difference.after[i] == difference.before[i]) continue;
    std::vector<Cell> row(difference.after.begin(), difference.after.end());
    row[i] = difference.before[i];
    const Change change{.operation = Operation::update, .before = difference.after, .after = row};
    const auto refusal = rehearse(
        settings_, write, {.position = at, .time = store_.clock(), .play = [&](const auto& emit) { emit(change); }});
    if (!refusal || refusal->cause != RefusedData::Cause::value) return false;
  }
  return true;
}

Delivery::Findings Delivery::verify(bool repair, const Resources& resources) {
  Findings findings = compare_with_image(repair, resources);
  const uint64_t left = findings.repaired ? 0 : findings.differences;
  if (findings.skipped.empty() && left != record_.differences) {
    record_.differences = left;
    view_.save(record_);
  }
  return findings;
}

Delivery::Findings Delivery::compare_with_image(bool repair, const Resources& resources) {
  const FeedRecord& feed = view_.feed();
  const auto at = target().position();
  const TargetRecord record = view_.target(settings_.name).value_or(TargetRecord());
  DeliveryReport report{.position = record.position};
  if (!record.error.empty() && (!at || at->request < feed.active_request))
    throw_fault("its delivery fails: ", record.error);
  if (!at && report.position > 0)
    throw_fault("it had taken request ", report.position, " and is now gone. Run `anydelta deliver`");
  if (!at) return {.skipped = "it has not been loaded yet"};
  check_position(*at, report);
  for (const Request& request : view_.log_since(at->request)) {
    if (request.log.changes > 0)
      return {.skipped = cat("it has not taken request ", request.number, " yet; run `anydelta deliver` first")};
  }

  const ScratchDirectory scratch;
  const DataFolder data_folder{.disk = store_.disk, .directory = scratch.path(), .durable = false};
  Layout layout = feed.layout;
  Image expected = view_.image();
  const Mode& mode = *settings_.mode;
  // NULL is right for a value that the target cannot hold, whatever `on_unfit` says today.
  TargetSettings nulling = settings_;
  nulling.on_unfit = OnUnfit::null;
  const ValueChecks checks = mode.is_log ? ValueChecks() : target().value_checks(layout);
  const Shipment held = screened(image_shipment(), nulling, checks);
  if (mode.holds_sums) {
    const TableDesign design = mode.design(settings_, feed.layout);
    layout = {.columns = design.columns, .key = design.matched};
    const RowProducer sums = [&](const auto& emit) {
      mode.rows(settings_, held, [&](Cells cells, Operation) { emit(cells); });
    };
    expected = image_of(sums, layout, data_folder, resources);
  } else if (!mode.is_log) {
    if (!checks.empty()) held.play([](const Change&) {});
    if (held.nulled->count > 0 || !settings_.options.date_format.empty())
      expected = image_of(as_formatted(held, settings_), layout, data_folder, resources);
  }
  Findings findings;
  Delta delta;
  try {
    const auto reader = target().read_current();
    if (!reader) return {.skipped = "its position is right, and a history has no current rows to compare"};
    std::unique_ptr<Binder> binder;
    Comparison comparison(expected, data_folder, resources);
    comparison.consume(bind_target(*reader, layout, settings_, binder));
    delta = comparison.finish(layout, {.reach = Scope::Reach::everywhere});
  } catch (const TransientError&) {
    throw;
  } catch (const Error& error) {
    // A repeated key or a value of the wrong type is a difference too, though the comparison ends there.
    findings = {.differences = 1, .examples = {error.what()}};
    target_.reset();
  }
  std::set<uint64_t> excused;
  LogReader log(data_folder, delta.log, layout.columns);
  for (const Change* change = nullptr; findings.examples.size() < kExamples && (change = log.next()) != nullptr;) {
    if (is_nulled_for_cause(*at, *change)) {
      excused.insert(log.place().done);
    } else {
      findings.examples.push_back(describe_difference(*change, layout));
    }
  }
  findings.differences += delta.counts.changes() - excused.size();
  if (!repair || findings.differences == 0) return findings;
  const auto is_mended = [&] { return findings.repaired = compare_with_image(false, resources).differences == 0; };
  // A rebuild would lose the D rows, the older versions, and the values of the owner's own columns.
  if (delta.counts.changes() > 0 && (mode.keeps_past || (!mode.holds_sums && layout.keyed() && !settings_.cluster))) {
    const auto mends = [&](const auto& emit) {
      LogReader differences(data_folder, delta.log, layout.columns);
      while (const Change* change = differences.next()) {
        if (!excused.contains(differences.place().done)) emit(reversed(*change));
      }
    };
    apply(*at, {.position = *at, .time = store_.clock(), .play = mends, .origin = "the repair"}, report);
    if (is_mended()) return findings;
  }
  if (mode.keeps_past) return findings;
  ship([&](Target& into, const Shipment& rows) { into.load(at, rows); }, image_shipment(), report);
  is_mended();
  return findings;
}

}  // namespace anydelta
