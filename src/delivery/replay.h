#pragma once

#include "store/records.h"
#include "targets/target.h"

// What keeps the deletes of `resend --since` from harming a table of current rows.
namespace anydelta {

/// If two stored rows come to share a key, one of them is logged as deleted, though the key lives on.
/// Throws if that may have happened in one of the requests.
void require_no_merged_keys(const Request& before, const std::vector<Request>& requests);
/// Leaves out each delete of a row that a later request brings back, since it would cascade into the owner's tables.
void spare_rows_that_return(std::vector<Shipment>& requests);

}  // namespace anydelta
