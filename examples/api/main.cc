// Runs one feed of a project and prints what changed. Try it in a copy of examples/demo.
#include <anydelta/anydelta.h>

#include <iostream>

namespace api = anydelta::api;

int main(int count, char** words) try {
  if (count != 3) {
    std::cerr << "usage: example PROJECT-FILE FEED\n";
    return 2;
  }
  const api::Project project(words[1]);
  const api::Outcome outcome = project.run(words[2]);
  if (outcome.exit_status != 0) {
    std::cerr << outcome.error << '\n';
    return outcome.exit_status;
  }
  const api::Changes changes = project.changes(words[2], outcome.request);
  const std::vector<api::Column> columns = changes.columns();
  changes.for_each([&](const api::Change& change) {
    std::cout << static_cast<char>(change.kind) << ' '
              << (change.after.empty() ? change.before : change.after)[0].value_or("NULL");
    for (size_t i = 0; change.kind == api::Change::Kind::update && i < columns.size(); ++i) {
      if (change.before[i] == change.after[i]) continue;
      std::cout << ' ' << columns[i].name << ": " << change.before[i].value_or("NULL") << " -> "
                << change.after[i].value_or("NULL");
    }
    std::cout << '\n';
    return true;
  });
  return 0;
} catch (const api::Error& error) {
  std::cerr << error.what() << '\n';
  return error.exit_status();
}
