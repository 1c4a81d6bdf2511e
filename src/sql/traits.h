// What a SQL product can do, and how it spells it. Each default is standard SQL, so a product states only where it
// differs. In a pattern, `Dialect` replaces each {word}, and {} where there is one value alone.
#pragma once

#include "base/text.h"
#include "rows/schema.h"

namespace anydelta {

struct SqlLimits {
  size_t name_bytes = SIZE_MAX;
  /// The most that a table's name is sure to be allowed.
  size_t table_name_bytes = name_bytes;
  /// Values in one `in (…)`.
  size_t list_length = SIZE_MAX;
  /// Values in all the lists of one statement. The default keeps it below a megabyte.
  size_t listed_values = 100'000;
  size_t table_name_length = SIZE_MAX;
  /// How many of a schema and a catalogue may stand before a table's name.
  size_t qualifiers = SIZE_MAX;
  /// What `SqlTypes::text` holds, in UTF-16 units, and `SqlTypes::binary`, in bytes.
  size_t value_length = SIZE_MAX;
  size_t index_columns = 16;
  /// 0 if a decimal may have any size, or none.
  int decimal_digits = 38;
  int decimal_scale = 38;
  bool holds_zero_byte = true;
  /// If not, it takes text and binary values of no length for NULL.
  bool holds_empty_values = true;
  /// NaN, and infinite numbers and dates.
  bool holds_non_finite = true;
  int64_t first_year = INT64_MIN;
  int64_t last_year = INT64_MAX;
};

struct SqlTypes {
  /// If not, a column takes any value: a date is text, and a decimal with a fraction becomes a double.
  bool enforced = true;
  bool has_exact_time = false;
  std::string integer = "bigint";
  std::string real = "double precision";
  std::string decimal = "decimal({})";
  std::string unsized_decimal = "numeric";
  std::string boolean = "smallint";
  std::string date = "date";
  std::string time = "time(6)";
  std::string timestamp = "timestamp";
  std::string zoned_timestamp = timestamp;
  std::string binary = "varbinary(2000)";
  std::string indexed_binary = binary;
  /// These three compare bytewise.
  std::string text = "varchar(2000)";
  std::string indexed_text = text;
  std::string primary_key_text = "varchar(255)";
  /// For values beyond `SqlLimits::value_length`.
  std::string large_text;
  std::string large_binary;
};

/// What it takes to find the words of a statement that a user wrote.
struct SqlLexicon {
  bool has_backslash_escapes = false;
  /// Then a comment that starts with two dashes needs a blank after them.
  bool has_hash_comments = false;
  bool nests_comments = false;
  bool has_bracket_names = false;
};

struct SqlSyntax {
  /// The marks before and after a name; empty if only plain names can be spelled.
  std::string quotes = "\"\"";
  std::string hex_literal = "x'{}'";
  bool has_boolean_literals = false;
  std::string remainder = "mod({dividend}, {divisor})";
  std::string exact_sum = "{a} + {b}";
  std::string same_value = "(t.{} = s.{} or (t.{} is null and s.{} is null))";
  /// Grouping by these tells values apart by their bytes, whatever the column's collation and padding.
  std::string grouping = "{}";
  std::string text_grouping = grouping;
  std::string binary_grouping = grouping;
  /// Stands in for a large object in a grouping; empty if nothing is sure to cover all of it.
  std::string large_grouping;
  /// A value's length, if `=` and unique indexes ignore trailing blanks and zero bytes whatever the collation.
  std::string padded_length;
  /// Whether a test of the column against a constant, or with none for NULL, finds all rows that it finds once they are
  /// read. Null if it always does.
  bool (*tests_as_read)(const Column& column, std::optional<std::string_view> constant) = nullptr;
  /// Counts 0 if the text {column} of {table} heeds letter case. A union takes its collation from that column.
  std::string collation_probe =
      "select count(*) from (select {column} k from {table} where 1 = 0 union all select 'a'{from_nothing}) u "
      "where k = 'A'";
  std::string from_nothing;
  /// `(a, b) in (select …)`.
  bool has_row_membership = true;
  /// A full join on equal keys is much quicker than grouping the rows of both sides, and can test whole rows with
  /// `is not distinct from`.
  bool has_quick_full_join = false;
  /// A table or a subquery can be given another name.
  bool has_aliases = true;
  /// If not, it is unknown whether a backslash in a constant escapes, and whether `quotes` make names or constants.
  bool is_known = true;
  bool row_number_needs_order = false;
  /// An index or a trigger takes the schema in its own name, and refers to tables without one.
  bool refers_to_bare_tables = false;
  /// Whether a subquery may start with `with`.
  bool nests_with = true;
  /// Whether a select list may go on after a bare `*`.
  bool extends_star = true;
};

struct SqlStatements {
  std::string temporary_prefix;
  std::string create_temporary = "create temporary table {name} as select {columns} from {table} where 1 = 0";
  /// A temporary table is still there, though empty, when its session has ended.
  bool temporary_tables_last = false;
  std::string create_as = "create table {table} as {query}";
  std::string add_column = "alter table {table} add {column} {type}";
  std::string widen_column = "alter table {table} alter column {column} set data type {type}";
  /// `{path_text}` is table and column, and `{name_text}` the new name, as text constants.
  std::string rename_column = "alter table {table} rename column {column} to {name}";
  /// Gives a {column} the large {type}, keeping its values.
  std::string enlarge_column;
  std::string assignment = "{column} = {value}";
  /// {on} is {match} and {only}, of which the second may test a column that is set.
  std::string update_from = "merge into {target} t using {stage} s on ({on}) when matched then update set {set}";
  std::string delete_using = "delete from {target} t where exists (select 1 from {stage} s where {on})";
  /// Tells the planner about {columns} of a {table} just filled; empty if it finds out by itself.
  std::string analyze;
};

struct SqlSessions {
  /// A query for the time in UTC; empty if the database runs on this machine's clock, or is unknown.
  std::string clock_query;
  /// What a new session runs, and what then starts a transaction whose reads all see one state.
  Names setup;
  Names begin_snapshot;
  /// Makes the session spell values as the server's settings say, which `setup` overrides. The first release read so.
  Names server_spelling;
  /// What must come before that transaction has begun.
  Names before_snapshot;
  /// What such a transaction runs to stay open while idle, a query that names its state, and the statement by which
  /// another one takes on that state. Empty if sessions cannot share a snapshot.
  Names hold_snapshot;
  std::string export_snapshot;
  std::string import_snapshot;
  /// What a session runs before it writes in a source, so that it holds no lock that the application would wait for.
  Names before_writing_in_source;
  /// Runs in the transaction of that grouping.
  Names before_large_grouping;
  /// Applies at once the rules that wait for the commit.
  Names check_deferred;
  /// Whether creating and altering tables can be part of a transaction.
  bool has_transactional_ddl = false;
};

/// Queries about a table, empty where none is known. {schema}, {table} and {quoted}, its whole name, become text.
struct SqlCatalogue {
  /// What stands for {schema} if the table's name has none.
  std::string current_schema;
  /// For a `Database` that has no way of its own: the schemas and names of all tables, this one's stored name and
  /// its standard type if it exists, and its primary key.
  std::string tables;
  std::string find_table;
  std::string primary_key;
  /// The names of all columns in order, where `select *` may leave some out.
  std::string column_names;
  /// A statement about the table {} that is denied to a user from whom grants may hide such a column without a trace.
  std::string try_whole_table;
  /// The columns' types, in order and in the product's own words.
  std::string declared_types;
  /// The name and digits of each column that keeps less than microseconds, if a result does not show that.
  std::string short_fractions;
  /// The name and the most characters of each column that has such a limit.
  std::string text_lengths;
  /// The name and the declaration of each column, for `Column::native`.
  std::string native_types;
  /// The names of the columns that have just the type `SqlTypes::text` or `SqlTypes::binary`, if those have a limit.
  std::string enlargeable_columns;
  /// The schema that a table's bare name means, if the driver would search all.
  std::string home_schema;
  /// For each column of each unique index, in order: the index, the column, and 0 unless it takes NULL.
  std::string unique_keys;
  /// Has a row if {schema} exists.
  std::string schema_exists;
  /// Has a row if the table's storage was replaced after the snapshot was taken, which then shows none of its rows.
  std::string replaced_storage;
  /// The same for all tables that the transaction has read.
  std::string any_replaced_storage;
  /// The schema and name of each table that a mirror of the whole database is better without, and why.
  std::string incidental_tables;
  /// Whether `Database::tables` has all that can be read. Synonyms and the like are in no list.
  bool lists_every_table = false;
  bool ignores_case_of_tables = false;
  /// Long text is described like JSON, and is by far the likelier of the two.
  bool hides_long_text = false;
};

/// Hashes that a database computes over its own rows. They are only ever compared with hashes from the same database.
struct SqlDigests {
  /// A value as text or bytes with all its digits; empty if the product has no hash function.
  std::string value;
  std::string length = "length({})";
  std::string concatenation = "{}";
  std::string separator = " || ";
  /// From a row's {text} to a number of 60 bits, which {mask} has set.
  std::string digest;
  /// The sum of the digests `d`, modulo {limit}.
  std::string sum = "mod(sum(cast(d as decimal(38,0))), {limit})";
  std::string bucket_sums = "select b, {sum} from (select {bucket} b, coalesce({digest}, 1) d {rows}) r group by b";
  Names before_sums;
  Names after_sums;
};
/// A `sum` for products whose integers of more than 64 bits are missing or slow.
constexpr const char* kSumInHalves =
    "((((sum(cast(d >> 30 as integer)) & 1073741823) << 30) + sum(cast(d & 1073741823 as integer))) & {mask})";

/// A state in which triggers would miss a change without a sign.
struct TriggerHazard {
  /// A catalogue query that counts its cases.
  std::string count;
  std::string flaw;
};

/// A *guarded* trigger catches its own errors, and then notes in the mark table that it has lost a key.
struct SqlTriggers {
  /// A catalogue query for the name and version of each of our {triggers} that is switched on, and for 0 if it should
  /// be guarded and is not. Empty if anydelta writes none for this product.
  std::string list;
  /// A catalogue query whose result changes when DDL, which fires no trigger, may have changed values. Empty if the
  /// triggers' own version covers that.
  std::string storage;
  /// A catalogue query that counts the tables whose rows show in this one, unseen by its triggers.
  std::string count_heirs;
  /// These two apply to guarded triggers. The first adds to `storage`. They may use the whole names {shadow}, {mark}
  /// and {function}, and {shadow_schema}, {shadow_table} and {mark_table}, all as text.
  std::string guarded_storage;
  std::vector<TriggerHazard> hazards;
  /// Whether they are tested against the product, so that anydelta may install them itself.
  bool proven = false;
  Names create_shadow;
  std::string create_mark = "create table {table} ({mark} varchar(40) primary key)";
  /// An entry's id, if the shadow table does not number its rows.
  std::string next_id;
  /// How a shadow table declares a column of the source.
  std::string column = "{name} {type}";
  std::string integer_column = column;
  /// Before a column of the "old" or the "new" row.
  std::string row = "{}.";
  /// Besides these it may use {mark}, the table.
  std::string create = "create trigger {trigger} after {event} on {source} for each row begin {body}end";
  /// Drops a trigger from whichever table it is on, if it is there.
  std::string drop_by_name;
  /// What starts the transaction that removes entries, so that it can make no writer wait or fail.
  Names begin_consuming;
  /// Set where deleting a range of ids waits for the uncommitted entry next to it. {ids} is a query with the
  /// column `i`.
  std::string consume_by_id;
  /// If set, one trigger with a function of its name serves all events, and this drops both.
  std::string drop_function;
  /// The usual clients must be told that a semicolon inside a trigger does not end it.
  std::string script = "{}";
  std::string terminator = ";\n";
};

/// How a reader learns of rows and columns that it may not see. Empty where the product hides none in silence.
struct SqlVisibility {
  /// For one transaction: with "off" for {}, a read that a policy would filter fails, and with "on" it is filtered.
  std::string row_security;
  /// Words of that failure.
  std::string filtered_read;
  /// A catalogue query for the columns that this user may not select.
  std::string denied_columns;
  /// A relation with all columns of the table {}, which needs no right to them.
  std::string bare_columns;
};

struct OdbcQuirks {
  /// Part of the SQL_DRIVER_NAME of a driver that also reaches another product, and has these quirks there too.
  std::string driver_name;
  /// Added to the connection string.
  std::string options;
  /// An option that bounds each wait, for a driver whose statement timeout would bound the whole read.
  std::string timeout_option;
  bool schemas_are_catalogues = false;
  /// Whether a driver that claims so can go back to a row of a block for a long value.
  bool refetches = false;
  /// Its wide text ends at a zero byte, so text is fetched as the UTF-8 that the server sends.
  bool cuts_wide_text = false;
  bool reports_type_names = true;
  bool reports_fraction_digits = true;
  bool reports_text_sizes = true;
  /// What the driver makes up for a decimal with no fixed scale. A scale of -1 stands for any.
  size_t unsized_decimal_digits = 0;
  int unsized_decimal_scale = -1;
  /// If set, a "float" whose type's name begins otherwise is a decimal.
  std::string true_float_prefix;
  /// The names of the types that are large objects, in lower case.
  Names large_types;
  /// The same for text that has no equality until it is cast.
  Names unequal_text_types;
  /// Rows are loaded as parameters, and not as constants.
  bool binds_rows = false;
  /// A statement may have several results, of which a later one fails.
  bool has_late_errors = false;
  /// The product's own error numbers: for a value that it refuses, a rule that a row breaks, and a passing fault.
  std::vector<int> value_errors;
  std::vector<int> rule_errors;
  std::vector<int> passing_errors;
};

struct SqlTraits {
  /// As messages call the product.
  std::string name = "this database";
  SqlLimits limits;
  SqlTypes types;
  SqlSyntax syntax;
  SqlStatements statements;
  SqlSessions sessions;
  SqlCatalogue catalogue;
  SqlDigests digests;
  SqlTriggers triggers;
  SqlLexicon lexicon;
  SqlVisibility visibility;
  OdbcQuirks odbc;
};

}  // namespace anydelta
