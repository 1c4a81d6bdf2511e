#include <arrow/c/bridge.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include <fstream>

#include "anydelta/anydelta.h"
#include "base/disk.h"

namespace anydelta {
namespace {

/// One batch for each JSON array of [id, amount] pairs.
ArrowArrayStream stream_of(const Names& batches) {
  const arrow::FieldVector fields{arrow::field("id", arrow::int64()), arrow::field("amount", arrow::decimal128(9, 2))};
  arrow::RecordBatchVector parsed;
  for (const std::string& json : batches) {
    parsed.push_back(
        *arrow::RecordBatch::FromStructArray(*arrow::json::ArrayFromJSONString(arrow::struct_(fields), json)));
  }
  ArrowArrayStream stream{};
  EXPECT_TRUE(
      arrow::ExportRecordBatchReader(*arrow::RecordBatchReader::Make(parsed, arrow::schema(fields)), &stream).ok());
  return stream;
}

std::string csv_of(const api::Changes& changes, const std::string& shape = "rows") {
  std::string text;
  changes.write([&](std::string_view bytes) { text += bytes; }, "csv", shape);
  return text;
}

TEST(Api, DiffsTwoArrowStreams) {
  ArrowArrayStream old_rows = stream_of({R"([[1, "2.50"], [2, null]])", "[]", R"([[3, "1.00"]])"});
  ArrowArrayStream new_rows = stream_of({R"([[3, "1.00"], [1, "2.75"], [4, null]])"});
  const api::Changes changes = api::diff(&old_rows, &new_rows, {.key = {"id"}, .measures = {"amount"}});
  EXPECT_EQ(changes.columns().at(1).type, "decimal(9,2)");
  EXPECT_EQ(csv_of(changes, "bw"), "RECORDMODE,id,amount\nX,1,-2.50\n,1,2.75\nN,4,\nR,2,\n");
  Names seen;
  changes.for_each([&](const api::Change& change) {
    seen.push_back(cat(change.before[1].value_or(""), '>', change.after[1].value_or("")));
    return false;
  });
  EXPECT_EQ(seen, Names{"2.50>2.75"});
}

TEST(Api, NamesAFaultAndReleasesBothStreams) {
  ArrowArrayStream old_rows = stream_of({"[]"});
  ArrowArrayStream new_rows = stream_of({"[[1, null], [1, null]]"});
  try {
    api::diff(&old_rows, &new_rows, {.key = {"id"}});
    FAIL();
  } catch (const api::Error& error) {
    EXPECT_EQ(error.exit_status(), 3);
    EXPECT_NE(std::string_view(error.what()).find("the new stream, row 2"), std::string_view::npos) << error.what();
  }
  EXPECT_EQ(new_rows.release, nullptr);
  new_rows = stream_of({});
  EXPECT_THROW(api::diff(&old_rows, &new_rows), api::Error);
  EXPECT_EQ(new_rows.release, nullptr);
}

TEST(Api, RunsAFeedAndReadsItsChanges) {
  const ScratchDirectory scratch;
  std::ofstream(scratch.path() + "/anydelta.toml") << "[feeds.f]\nsource = { file = 'in.csv' }\nkey = ['id']";
  const api::Project project(scratch.path() + "/anydelta.toml");
  EXPECT_EQ(project.run("f").exit_status, 3);
  for (const char* content : {"id,v\n1,a", "id,v\n1,b"}) {
    std::ofstream(scratch.path() + "/in.csv") << content;
    EXPECT_EQ(project.run("f").error, "");
  }
  EXPECT_EQ(project.changes("f").counts().updated, 1);
  EXPECT_EQ(csv_of(project.changes_since("f", 0)), "_op,id,v,_request,_seq\nI,1,a,2,1\nU,1,b,3,1\n");
  EXPECT_THROW(project.run("g"), api::Error);
}

}  // namespace
}  // namespace anydelta
