#pragma once

#include <string>

// The rest of what hides secrets, `hide_secret` and `redact`, is declared with the errors that pass through it.
namespace anydelta {

/// One `${NAME}` of a setting, with the plain text on either side of it.
struct VariableUse {
  std::string name;
  std::string value;
  std::string before;
  std::string after;

  bool operator==(const VariableUse&) const = default;
};

/// Makes `redact` put `${NAME}` back in place of the value. A value that other text may hold by chance, such as `1` or
/// `sales`, is taken for the variable only where it stands as it does in the setting.
void hide_variable(VariableUse use);
bool sounds_secret(const std::string& variable);

}  // namespace anydelta
