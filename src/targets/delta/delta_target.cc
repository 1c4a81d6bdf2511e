#include "targets/delta/delta_target.h"

#include <algorithm>

#include "base/hash.h"
#include "targets/delta/erased_rows.h"
#include "targets/delta/features.h"
#include "targets/delta/ownership.h"
#include "targets/delta/retention.h"
#include "targets/delta/upkeep.h"
#include "targets/unfit.h"

namespace anydelta {
namespace {

constexpr int kMostCommitTries = 5;
constexpr int64_t kCommitsPerCheckpoint = 10;
/// Each lists all files, so a busy table has only so many while `keep` goes by.
constexpr int64_t kSweepsPerKeep = 100;
/// Such a table may hold keys that the image lacks.
constexpr const char* kAdoptedProperty = "anydelta.adopted";

}  // namespace

DeltaTarget::DeltaTarget(TargetSettings settings, DeltaOptions options, const DeltaLimits& limits)
    : settings_(std::move(settings)),
      options_(std::move(options)),
      limits_(limits),
      log_(settings_.place),
      last_visit_(time_of_seal(table()).value_or(settings_.clock())) {
  log_.settle();
}

std::optional<Position> DeltaTarget::position() { return stored_position(table()); }

bool DeltaTarget::has_rows() {
  return table().exists() ? !table().files.empty() : holds_foreign_files(settings_.place);
}

bool DeltaTarget::could_be_of(const Layout& layout) {
  Names held;
  for (const SchemaField& field : table().metadata.fields) held.push_back(field.name);
  return std::ranges::all_of(settings_.mode->design(settings_, layout).columns,
                             [&](const Column& column) { return lists_column(held, settings_.renamed(column)); });
}

void DeltaTarget::require_intact() const {
  require_known_features(table().protocol, table().metadata);
  if (stored_position(table())) require_no_foreign_write(log_, settings_);
}

bool DeltaTarget::has_stray_copies() const try {
  return stored_position(table()) && !require_no_foreign_write(log_, settings_).paths.empty();
} catch (const TransientError&) {
  throw;
} catch (const Error&) {
  return false;  // Any other write shows in the rows.
}

void DeltaTarget::require_to_take(const Layout* earlier, const Layout& later) const {
  const Shipment nothing{.position = {.layout = later}};
  const auto at = stored_position(table());
  if (earlier != nullptr && at) {
    plan_later_columns(settings_, options_, table().metadata, at->layout, nothing);
  } else {
    plan_new_columns(settings_, options_, table().metadata, nothing);
  }
}

bool DeltaTarget::try_write(const Write& work) {
  if (position().value_or(Position()).uuid != work.from.value_or(Position()).uuid)
    throw_fault("another process has moved the target's position. Deliver again");
  require_known_features(table().protocol, table().metadata);
  const StrayCopies copies = work.takes_over ? StrayCopies() : require_no_foreign_write(log_, settings_);
  ColumnPlan plan = work.plan();
  TableMetadata& metadata = plan.metadata;
  log_.prepare_to_write();

  TableEdit edit(log_, plan.stored, limits_, settings_.clock);
  edit.remove_copies(copies);
  if (plan.rewrite_from) edit.rewrite(edit.paths(), *plan.rewrite_from);
  const ValueChecks checks = delta_value_checks(settings_, work.to.layout, edit.columns(), metadata.partition_by);
  work.fill(edit, [&](const Shipment& shipment) { return screened(shipment, settings_, checks); });
  // A history loses rows only under `keep`, and else need not shut out older readers.
  const bool with_vectors = options_.deletion_vectors && (!settings_.mode->is_log || settings_.keep);
  LogEntry entry = edit.finish(with_vectors && !work.purges);
  if (work.is_optional && entry.added.empty() && entry.removed.empty()) return true;
  if (work.changes_data && !entry.removed.empty() && lower(metadata.property("delta.appendOnly")) == "true")
    throw_fault("the table is append-only, and this would remove rows. Unset its property delta.appendOnly");

  entry.operation = work.operation;
  entry.changes_data = work.changes_data || plan.rewrite_from || !copies.paths.empty();
  store_position(table(), work.to, metadata, entry);
  seal_files(table(), edit.files(), entry);
  if (work.row_time) store_row_time(table(), *work.row_time, entry);
  if (with_vectors || metadata.properties.contains(kVectorsProperty))
    metadata.properties[kVectorsProperty] = with_vectors ? "true" : "false";
  if (settings_.keep) retain_for_at_least(*settings_.keep, metadata);
  if (!table().exists()) {
    metadata.id = random_uuid();
    metadata.created = entry.time.value();
  }
  if (metadata != table().metadata) entry.metadata = metadata;
  const auto held = table().exists() ? std::optional(table().protocol) : std::nullopt;
  if (const TableProtocol protocol = protocol_for(held, metadata); protocol != held) entry.protocol = protocol;
  return edit.commit(entry);
}

void DeltaTarget::write(const Write& work) {
  for (int tries = 1; !try_write(work); ++tries) {
    if (tries == kMostCommitTries)
      throw TransientError(cat("other writers have committed first, ", tries, " times in a row. Deliver again"));
    log_.read_again();
  }
}

DeltaTarget::Write DeltaTarget::amendment(std::string_view operation, const Position& at) const {
  return {.operation = operation, .from = at, .to = at, .plan = [this, at] {
            return plan_later_columns(settings_, options_, table().metadata, at.layout, {.position = at});
          }};
}

void DeltaTarget::load(const std::optional<Position>& from, const Shipment& image) {
  write({.operation = "WRITE",
         .from = from,
         .to = image.position,
         .plan =
             [&] {
               ColumnPlan plan = plan_new_columns(settings_, options_, table().metadata, image);
               plan.metadata.properties.erase(kAdoptedProperty);
               return plan;
             },
         .fill =
             [&](TableEdit& edit, const auto& screen) {
               if (!from && image.content != Shipment::Content::resent_image && !edit.files().empty())
                 throw_fault("another process has written rows to the table meanwhile. Deliver again");
               edit.clear();
               RowChanges(settings_, image.position.layout, edit).append(screen(image));
             },
         .row_time = settings_.mode->dates_rows ? std::optional(image.time) : std::nullopt,
         .takes_over = true});
  keep_up();
}

void DeltaTarget::apply(const Position& from, const Shipment& changes) {
  from.assert_leads_to(changes.position);
  // Under a clock that went back, a key's next version still begins where its last one began or ended.
  Shipment dated = changes;
  if (settings_.mode->dates_rows && !changes.clock_came_back)
    dated.time = std::max(changes.time, stored_row_time(table()).value_or(changes.time));
  write({.operation = settings_.mode->is_log ? "WRITE" : "MERGE",
         .from = from,
         .to = changes.position,
         .plan = [&] { return plan_later_columns(settings_, options_, table().metadata, from.layout, changes); },
         .fill =
             [&](TableEdit& edit, const auto& screen) {
               RowChanges rows(settings_, changes.position.layout, edit);
               if (changes.clock_came_back) rows.redate(dated.time);
               rows.apply(screen(dated), table().metadata.properties.contains(kAdoptedProperty));
             },
         .row_time = settings_.mode->dates_rows ? std::optional(dated.time) : std::nullopt,
         // Only a repair stays at its request, and that has just compared the rows.
         .takes_over = changes.position.uuid == from.uuid});
  keep_up();
}

void DeltaTarget::adopt(const Position& at) {
  if (!table().exists()) {
    if (has_rows()) throw_fault("the directory holds files and no Delta table, so it cannot be adopted. Empty it");
    load(std::nullopt, {.position = at});
    return;
  }
  const Names& held = table().metadata.partition_by;
  if (options_.partition_by.empty() && !held.empty())
    throw_usage("the table is partitioned by ", printable(join(held)), ". Say so in `partition_by` to adopt it");
  Write work = amendment("ADOPT", at);
  work.plan = [unmarked = work.plan] {
    ColumnPlan plan = unmarked();
    plan.metadata.properties[kAdoptedProperty] = "true";
    return plan;
  };
  work.from.reset();
  work.takes_over = true;
  write(work);
}

void DeltaTarget::repeat(const Position& at, const std::vector<Shipment>& requests) {
  Write work = amendment("MERGE", at);
  work.fill = [&](TableEdit& edit, const auto& screen) {
    for (const Shipment& request : requests) RowChanges(settings_, at.layout, edit).repeat(screen(request));
  };
  work.is_optional = true;
  write(work);
  keep_up();
}

void DeltaTarget::expire(int64_t last, Micros time) {
  const Position at = position().value();
  require_intact();
  if (settings_.mode->keeps_past) {
    Write work = amendment("DELETE", at);
    work.fill = [&](TableEdit& edit, const auto&) { RowChanges(settings_, at.layout, edit).expire(last, time); };
    work.is_optional = true;
    write(work);
    keep_up();
  }
  remove_versions_older_than(settings_.keep.value_or(retention_of_files(table().metadata)), time);
}

uint64_t DeltaTarget::erase(const Position& /*at*/, const Erasure& erasure) {
  const Position at = position().value();
  uint64_t count = 0;
  Write removal = amendment("DELETE", at);
  removal.fill = [&](TableEdit& edit, const auto&) { count = remove_erased_rows(settings_, at.layout, erasure, edit); };
  removal.purges = removal.is_optional = true;
  write(removal);
  // That commit names partitions that have gone, so the one that stays in the log is another.
  write(amendment("ERASE", at));
  remove_all_but_newest_version(log_);
  return count;
}

void DeltaTarget::keep_up() {
  // The count since the last checkpoint is not enough: other engines write them too, and so does `keep`.
  const bool is_due = table().number / kCommitsPerCheckpoint > kept_up_ / kCommitsPerCheckpoint ||
                      log_.commits_since_checkpoint() > kCommitsPerCheckpoint;
  if (!plan_compaction(table().files, limits_, is_due).empty()) {
    Write work = amendment("OPTIMIZE", position().value());
    work.fill = [&](TableEdit& edit, const auto&) {
      for (const Names& paths : plan_compaction(edit.files(), limits_, is_due)) edit.rewrite(paths, edit.columns());
    };
    work.changes_data = false;
    work.is_optional = true;
    write(work);
  }
  if (is_due) log_.write_checkpoint();
  kept_up_ = table().number;
  if (settings_.keep) return;
  // Time counts from the delivery before this one, so one run under a clock that has leapt ahead removes nothing.
  const Micros keep = retention_of_files(table().metadata);
  remove_versions_older_than(keep, std::min(last_visit_, settings_.clock()) - keep);
}

void DeltaTarget::remove_versions_older_than(Micros keep, Micros time) {
  const Micros now = settings_.clock();
  const Micros step = keep / kSweepsPerKeep;
  if (is_swept_ || (step > 0 && floor_divide(now, step) == floor_divide(last_visit_, step))) return;
  remove_old_versions(log_, time, now);
  is_swept_ = true;
}

std::unique_ptr<Reader> DeltaTarget::read_current() {
  if (!table().exists()) throw_fault(settings_.place, " holds no Delta table");
  require_known_features(table().protocol, table().metadata);
  if (settings_.mode->is_log) {
    require_intact();
    return nullptr;
  }
  if (has_stray_copies()) {
    throw_fault("another engine's OPTIMIZE has overlooked deletion vectors, and left rows twice. The next run of the ",
                "feed mends that");
  }
  const Schema columns = held_columns(table().metadata);
  const std::string current(settings_.mode->current.first);
  return read_table_rows(
      log_, columns,
      current.empty() ? std::nullopt : std::optional(require_column(columns, settings_.renamed(current), "the mode")));
}

ValueChecks DeltaTarget::value_checks(const Layout& layout) {
  return delta_value_checks(settings_, layout, held_columns(table().metadata), table().metadata.partition_by);
}

}  // namespace anydelta
