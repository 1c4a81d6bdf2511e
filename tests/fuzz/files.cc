#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <zip.h>

#include "fuzz.h"
#include "sources/file/formats.h"
#include "sources/file/margins.h"
#include "sources/file/parquet_text.h"
#include "sources/file/snappy.h"

namespace anydelta {
namespace {

using Table = std::vector<std::vector<std::optional<std::string>>>;

ByteSource source_of(std::string_view bytes) {
  return [bytes](std::span<char> out) mutable { return take_bytes(bytes, out.size()).copy(out.data(), out.size()); };
}

/// A chunk hashes whole records one way, and some of their cells another. Either way, a row is never decoded if an
/// earlier one had its fingerprint, so the two must agree in each cell that is used.
Table read_all(Reader& reader) {
  Table rows;
  Row row;
  while (const auto chunk = reader.next()) {
    const size_t first = rows.size();
    const size_t count = chunk->load();
    for (size_t i = 0; i < count; ++i) {
      chunk->read(i, row);
      for (const Cell& cell : row.cells()) must(is_utf8(cell.value_or("")), "text is UTF-8");
      rows.emplace_back(row.cells().begin(), row.cells().end());
    }
    for (const size_t unused : {SIZE_MAX, size_t{1}}) {
      std::vector<bool> used(chunk->header()->columns.size(), true);
      if (unused < used.size()) used[unused] = false;
      std::vector<Fingerprint> fingerprints(count);
      chunk->fingerprint(0, used, fingerprints);
      std::map<std::string, Table::value_type> seen;
      for (size_t i = 0; i < count; ++i) {
        auto cells = rows[first + i];
        if (unused < used.size()) cells[unused].reset();
        must(seen.emplace(to_hex(fingerprints[i]), cells).first->second == cells, "equal fingerprints mean equal rows");
      }
    }
  }
  return rows;
}

std::string zip_of(const std::map<std::string, std::string>& parts) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* zip = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : parts) {
    const int64_t index = zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(zip, index, name == "s" ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 1);
  }
  must(zip_close(zip) == 0 && zip_source_open(memory) == 0, "the archive is written");
  std::string archive(1 << 16, '\0');
  archive.resize(zip_source_read(memory, archive.data(), archive.size()));
  zip_source_free(memory);
  return archive;
}

/// Pages cut from the fuzzer's bytes.
class Pages final : public parquet::PageReader {
 public:
  explicit Pages(std::string_view bytes) : rest_(bytes) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    if (rest_.empty()) return nullptr;
    const size_t kind = take_choice(rest_, 5);
    const auto values = static_cast<int32_t>(take_choice(rest_, 64));
    const auto body = arrow::Buffer::FromString(std::string(take_bytes(rest_, take_choice(rest_, 256))));
    const auto encoding = kind % 2 == 0 ? parquet::Encoding::PLAIN : parquet::Encoding::RLE_DICTIONARY;
    if (kind == 4) return std::make_shared<parquet::DictionaryPage>(body, values, encoding);
    if (kind < 2)
      return std::make_shared<parquet::DataPageV1>(body, values, encoding, parquet::Encoding::RLE,
                                                   parquet::Encoding::RLE, body->size());
    return std::make_shared<parquet::DataPageV2>(body, values, 0, values, encoding, take_choice(rest_, 8), 0,
                                                 body->size());
  }
  void set_max_page_header_size(uint32_t /*size*/) override {}

 private:
  std::string_view rest_;
};

}  // namespace

/// What is read once must read the same when each cell is quoted and the file is spelled another way.
void fuzz_csv(std::string_view bytes) {
  FileOptions options{.quote = "\"'"[take_choice(bytes, 3)], .skip_rows = static_cast<int64_t>(take_choice(bytes, 2))};
  options.trim = take_choice(bytes, 2) == 1;
  options.escape = "\\"[take_choice(bytes, 2)];
  options.numbers_repeated_names = true;
  options.skip_units = static_cast<int64_t>(take_choice(bytes, 2));
  options.skip_footer = static_cast<int64_t>(take_choice(bytes, 3));
  const auto advice = std::make_shared<AdviceList>();
  const auto reader = without_margins(read_csv(source_of(bytes), "in.csv", options, *advice), options, advice);
  const Table rows = read_all(*reader);
  Names lines(1);
  for (size_t i = 0; i < reader->header()->columns.size(); ++i) lines[0] += cat(i > 0 ? ";c" : "c", i);
  for (const auto& row : rows) {
    Names cells;
    for (const auto& cell : row) cells.push_back(enclose(cell.value_or(""), '"'));
    lines.push_back(join(cells, ";"));
  }
  const std::string again = join(lines, "\r\n");
  try {
    must(read_all(*read_csv(source_of(again), "again.csv", {.delimiter = ';'}, *advice)) == rows,
         "quoting keeps each cell");
  } catch (const Error& error) {
    must(false, error.what());
  }
}

void fuzz_sap_list(std::string_view bytes) {
  AdviceList advice;
  read_all(*read_sap_list(source_of(bytes), "in.txt", {.format = FileFormat::sap_list}, advice));
}

/// The bytes become one part of a sound workbook, a cell of it, or damage to its archive.
void fuzz_workbook(std::string_view bytes) {
  const FileOptions options{.range = std::array{"", "B2", "A1:C3"}.at(take_choice(bytes, 3)),
                            .skip_footer = static_cast<int64_t>(take_choice(bytes, 2)),
                            .numbers_repeated_names = true,
                            .error_cells = static_cast<ErrorCells>(take_choice(bytes, 3))};
  const size_t target = take_choice(bytes, 9);
  const auto slot = [&](size_t number, std::string_view sound) { return number == target ? bytes : sound; };
  const std::string_view sound_row = R"(<c t="s"><v>0</v></c><c s="1"><v>45000.5</v></c>)";
  std::string archive =
      zip_of({{"_rels/.rels", R"(<R><R Id="1" Type="/officeDocument" Target="w"/></R>)"},
              {"_rels/w.rels",
               cat(R"(<R><R Id="1" Type="/worksheet" Target="s"/><R Id="2" Type="/sharedStrings" Target="t"/>)",
                   R"(<R Id="3" Type="/styles" Target="f"/>)", slot(0, ""), "</R>")},
              {"w", cat("<workbook>", slot(1, ""), R"(<sheets><sheet name="S" r:id="1"/></sheets></workbook>)")},
              {"t", cat("<sst><si><t>", slot(2, "text"), "</t></si></sst>")},
              {"f", cat(R"(<styleSheet><numFmts><numFmt numFmtId="200" formatCode=")", slot(3, "d.m.yy"),
                        R"("/></numFmts><cellXfs><xf/><xf numFmtId="200"/></cellXfs></styleSheet>)")},
              {"s", cat(slot(4, ""), "<sheetData><row>", sound_row, "</row><row>", slot(5, sound_row),
                        R"(</row><row><c><v>)", slot(6, "1"), R"(</v></c><c s="1"><v>)", slot(6, "1"), "</v></c></row>",
                        slot(7, ""), "</sheetData>")}});
  while (target == 8 && bytes.size() >= 3) {
    const size_t high = take_choice(bytes, 256);
    const size_t at = (high * 256) + take_choice(bytes, 256);
    archive[at % archive.size()] = static_cast<char>(take_choice(bytes, 256));
  }
  const auto advice = std::make_shared<AdviceList>();
  const auto file = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(archive)));
  read_all(*without_margins(read_workbook(file, "in.xlsx", options, *advice), options, advice));
}

void fuzz_json_lines(std::string_view bytes) { read_all(*read_json_lines(source_of(bytes), "in.jsonl", {})); }

/// The library must agree, on damaged bytes too.
void fuzz_snappy(std::string_view bytes) {
  static const auto library = *arrow::util::Codec::Create(arrow::Compression::SNAPPY);
  const auto data = [](std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); };
  std::vector<uint8_t> theirs(bytes.size() * 32 + 64);
  std::string packed(bytes);
  if (take_choice(bytes, 2) == 0) {
    packed.assign(theirs.begin(),
                  theirs.begin() + *library->Compress(bytes.size(), data(bytes), theirs.size(), theirs.data()));
    if (bytes.size() > 2 && bytes[0] == 'x') packed[static_cast<unsigned char>(bytes[1]) % packed.size()] = bytes[2];
  }
  const auto size = library->Decompress(packed.size(), data(packed), theirs.size(), theirs.data());
  try {
    std::string buffer;
    const std::string_view ours = undo_snappy(packed, buffer);
    // A size that is spelled with more bytes than it needs does no harm.
    if (size.ok()) must(ours == std::string(theirs.begin(), theirs.begin() + *size), "the bytes are the library's");
  } catch (const std::out_of_range&) {
    must(!size.ok(), "what the library reads is read");
  }
}

void fuzz_parquet_pages(std::string_view bytes) try {
  const bool nullable = take_choice(bytes, 2) == 1;
  const auto rows = static_cast<int64_t>(1 + take_choice(bytes, 100));
  Pages pages(bytes);
  const auto column = decode_text_pages(pages, rows, nullable, false);
  must(!column || (column->length() == rows && column->Validate().ok()), "a column has its rows");
} catch (const std::out_of_range& damage) {
  throw_fault(damage.what());
}

}  // namespace anydelta
