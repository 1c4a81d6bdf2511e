// Hashes that a database computes over its own rows. They are only ever compared with hashes from the same database.
#pragma once

#include "sql/dialect.h"

namespace anydelta {

constexpr int64_t kDigestLimit = int64_t{1} << 60U;

/// Text that differs for any two rows that differ in a byte, and that is never NULL unless it is too long for the
/// product. Not for SQLite, which hashes values directly.
std::string row_text_sql(const Dialect& dialect, const Schema& columns, std::string_view prefix = "");
/// A number from 0 to below `kDigestLimit`.
std::string row_digest_sql(const Dialect& dialect, const Schema& columns);
/// A number from 0 to below 2^31 that only needs to spread keys evenly, and so may be cheaper.
std::string key_hash_sql(const Dialect& dialect, const Schema& columns);
/// The sum of a column of digests, modulo `kDigestLimit`.
std::string digest_sum_sql(const Dialect& dialect, const std::string& column);

struct BucketSums {
  Names before;
  /// Gives each bucket's number and the sum of its digests.
  std::string query;
  Names after;
};
/// `rows` starts with "from".
BucketSums bucket_sums_sql(const Dialect& dialect, const std::string& bucket, const std::string& digest,
                           const std::string& rows);

}  // namespace anydelta
