#pragma once

#include <sql.h>
#include <sqlext.h>
#undef BOOL  // which would break other libraries' headers

#include <memory>
#include <string>
#include <string_view>

#include "sql/database.h"

namespace anydelta {

/// An ODBC environment, connection or statement.
class OdbcHandle {
 public:
  OdbcHandle(SQLSMALLINT type, const OdbcHandle* parent);
  OdbcHandle(const OdbcHandle&) = delete;
  OdbcHandle& operator=(const OdbcHandle&) = delete;
  ~OdbcHandle();

  SQLHANDLE get() const { return handle_; }
  /// Throws the driver's message on failure. Returns false for "no data".
  bool check(SQLRETURN code) const;
  void set(SQLINTEGER attribute, uintptr_t value) const;

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

// unixODBC's wide text is UTF-16, whatever the size of wchar_t.
std::u16string to_utf16(std::string_view text);
/// False for half a surrogate pair.
bool append_utf8(std::string& out, std::u16string_view text);
/// The text that a driver has left in a zeroed buffer.
std::string terminated_text(std::u16string_view buffer);
inline SQLWCHAR* wide(std::u16string& text) { return reinterpret_cast<SQLWCHAR*>(text.data()); }

/// Reads the result of a statement that has run.
std::unique_ptr<Reader> read_odbc_result(std::unique_ptr<OdbcHandle> statement, Header header, const OdbcQuirks& quirks,
                                         bool can_refetch);

}  // namespace anydelta
