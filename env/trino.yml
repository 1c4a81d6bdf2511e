# The cluster behind `./dev test --all`.
channels: [conda-forge]
dependencies:
  - trino-server=434
