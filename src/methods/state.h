#pragma once

#include "store/records.h"

// A method's state is a struct whose function `fields` hands each member to a visitor, with the name under which the
// store holds it. A member that the store lacks keeps its default.

namespace anydelta {

inline std::string to_stored(const std::string& text) { return text; }
inline std::string to_stored(std::optional<int64_t> number) { return number ? cat(*number) : ""; }
inline std::string to_stored(const Names& names) { return pack_strings(names); }
inline std::string to_stored(const StringMap& map) { return pack_map(map); }

inline void from_stored(const std::string& stored, std::string& text) { text = stored; }
inline void from_stored(const std::string& stored, std::optional<int64_t>& number) { number = parse_integer(stored); }
inline void from_stored(const std::string& stored, Names& names) { names = unpack_strings(stored); }
inline void from_stored(const std::string& stored, StringMap& map) { map = unpack_map(stored); }

template <typename State>
State load_state(const FeedState& from) {
  State state;
  state.fields([&](const char* name, auto& member) {
    if (const auto found = from.of_method.find(name); found != from.of_method.end()) from_stored(found->second, member);
  });
  return state;
}

template <typename State>
void save_state(State state, FeedState& to) {
  state.fields([&](const char* name, const auto& member) { to.of_method[name] = to_stored(member); });
}

}  // namespace anydelta
