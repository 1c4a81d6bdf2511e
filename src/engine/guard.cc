#include "engine/guard.h"

namespace anydelta {
namespace {

/// A percentage says little about a handful of rows.
constexpr uint64_t kFewestGuardedDeletes = 11;

}  // namespace

void guard_deletes(const DeleteLimit& limit, const RunOptions& options, uint64_t stored, const Counts& counts,
                   bool full_read) {
  std::string cause;
  if (full_read && counts.read == 0 && stored > 0 && counts.deleted == stored) {
    cause = cat("the source has no rows, and the image has ", with_commas(stored));
  } else if (limit.share ? counts.deleted >= kFewestGuardedDeletes && counts.deleted * 10'000 > stored * *limit.share
                         : counts.deleted > limit.rows) {
    cause = cat("it would delete ", with_commas(counts.deleted), " of ", counted(stored, "row"),
                ", and `max_delete` is ", limit.text);
  }
  if (cause.empty() || options.allow_mass_delete || counts.deleted <= options.approved_deletes) return;
  throw Error(Exit::guard,
              cat("stopped, because ", cause,
                  ". Nothing was changed. Check that the source is complete; if it is, add --allow-mass-delete"));
}

}  // namespace anydelta
