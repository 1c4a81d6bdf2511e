#include "sql/digests.h"

#include "base/error.h"

namespace anydelta {
namespace {

/// `shape` with each % replaced.
std::string filled(const std::string& shape, const std::string& value) { return replace_all(shape, "%", value); }

/// The value as text or bytes with all its digits.
std::string spelled(const Dialect& dialect, const Column& column, std::string_view prefix) {
  const Kind kind = column.type.kind;
  const std::string value = dialect.exactly(column, prefix);
  switch (dialect.product) {
    case Product::mysql:
      return filled("cast(% as binary)", value);
    case Product::hana:
      if (kind == Kind::timestamp) return filled("to_nvarchar(%, 'YYYY-MM-DD HH24:MI:SS.FF7')", value);
      return filled(kind == Kind::binary || kind == Kind::real ? "bintohex(to_binary(%))" : "to_nvarchar(%)", value);
    case Product::oracle:
      // One hash per column keeps a wide row below the limit of 4,000 bytes.
      return filled("rawtohex(standard_hash(%, 'MD5'))", value);
    case Product::sql_server:
      return filled("convert(varchar(max), cast(% as varbinary(max)), 2)", value);
    case Product::trino:
      return filled(kind == Kind::binary ? "to_hex(%)" : "cast(% as varchar)", value);
    default:
      throw_usage("anydelta knows no hash function of this database. Use the method snapshot or pushdown");
  }
}

}  // namespace

std::string row_text_sql(const Dialect& dialect, const Schema& columns, std::string_view prefix) {
  const Product product = dialect.product;
  if (product == Product::postgres) return cat("row(", dialect.quote_all(column_names(columns), prefix), ")::text");
  const auto joined = [&](const Names& parts) {
    if (product == Product::mysql) return cat("concat(", join(parts), ')');
    if (product == Product::trino) return cat("array_join(array[", join(parts), "], '')");
    return join(parts, product == Product::sql_server ? " + " : " || ");
  };
  Names parts;
  for (const Column& column : columns) {
    const std::string value = spelled(dialect, column, prefix);
    const std::string size = pick(product, {"", "", "length(%)", "length(%)", "length(%)", "cast(len(%) as varchar)",
                                            "", "cast(length(%) as varchar)"});
    parts.push_back(cat("case when ", prefix, dialect.quote(column.name), " is null then 'N' else ",
                        joined({filled(size, value), "':'", value}), " end"));
  }
  return joined(parts);
}

std::string row_digest_sql(const Dialect& dialect, const Schema& columns) {
  if (dialect.product == Product::sqlite) {
    // A function takes only so many arguments.
    Names waiting;
    for (const Column& column : columns) {
      if (waiting.size() == 100) waiting = {cat("anydelta_hash(", join(waiting), ')')};
      waiting.push_back(dialect.quote(column.name));
    }
    return cat("anydelta_hash(", join(waiting), ')');
  }
  const std::string text = row_text_sql(dialect, columns);
  if (dialect.product == Product::sql_server)
    return cat("(cast(substring(hashbytes('SHA2_256', ", text, "), 1, 8) as bigint) & ", kDigestLimit - 1, ')');
  return filled(pick(dialect.product, {"", R"((hashtextextended(% collate "C", 0) & 1152921504606846975))",
                                       "cast(conv(left(sha2(%, 256), 15), 16, 10) as signed)",
                                       "to_bigint(hextonum(left(bintohex(hash_sha256(to_binary(%))), 15)))",
                                       "to_number(substr(rawtohex(standard_hash(%, 'MD5')), 1, 15), 'XXXXXXXXXXXXXXX')",
                                       "", "", "bitwise_right_shift(from_big_endian_64(xxhash64(to_utf8(%))), 4)"}),
                text);
}

std::string key_hash_sql(const Dialect& dialect, const Schema& columns) {
  if (dialect.product == Product::postgres && columns.size() == 1 && columns[0].type.kind == Kind::integer)
    return cat("(hashint8(coalesce(", dialect.quote(columns[0].name), "::bigint, 0)) & 2147483647)");
  if (dialect.product == Product::postgres)
    return cat("(hashtext(", row_text_sql(dialect, columns), R"( collate "C") & 2147483647))");
  if (dialect.product == Product::mysql) return cat("(crc32(", row_text_sql(dialect, columns), ") >> 1)");
  return dialect.remainder(row_digest_sql(dialect, columns), int64_t{1} << 31U);
}

std::string digest_sum_sql(const Dialect& dialect, const std::string& column) {
  // The halves are summed apart: SQLite has no integer wider than 64 bits, and PostgreSQL's is slow.
  if (dialect.product == Product::sqlite || dialect.product == Product::postgres)
    return cat("((((sum(cast(", column, " >> 30 as integer)) & 1073741823) << 30) + sum(cast(", column,
               " & 1073741823 as integer))) & ", kDigestLimit - 1, ')');
  return dialect.remainder(
      filled(dialect.product == Product::mysql ? "sum(%)" : "sum(cast(% as decimal(38,0)))", column), kDigestLimit);
}

BucketSums bucket_sums_sql(const Dialect& dialect, const std::string& bucket, const std::string& digest,
                           const std::string& rows) {
  const bool postgres = dialect.product == Product::postgres;
  BucketSums sums{.query =
                      cat("select b, ", digest_sum_sql(dialect, "d"), " from (select ", bucket, postgres ? "::int" : "",
                          " b, coalesce(", digest, ", 1) d ", rows, postgres ? " offset 0" : "", ") r group by b")};
  // PostgreSQL overrates the number of buckets, and would hash on one core. This way its workers hash each row once,
  // and their leader sums.
  if (postgres) {
    sums.before = {"set local work_mem = '256MB'", "set local parallel_tuple_cost = 0"};
    sums.after = {"set local parallel_tuple_cost to default"};
  }
  return sums;
}

}  // namespace anydelta
