#pragma once

#include <string_view>

// Named fail points. Each marks a step on which a promise rests, and leaves it out when the simulation asks, to prove
// that the simulation would notice. Nothing in the product sets one.

namespace anydelta {

inline std::string_view planted_bug;

inline bool is_planted(std::string_view name) { return name == planted_bug; }

}  // namespace anydelta
