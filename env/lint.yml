# The formatters, linters and type checker behind `./dev lint`.
channels: [conda-forge]
dependencies:
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - clang-22=22.1.0  # holds the built-in headers that clang-tidy needs
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
