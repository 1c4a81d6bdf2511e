# The tools behind `./dev package`.
channels: [conda-forge]
dependencies:
  - rattler-build=0.63.0
  - patchelf=0.19.2
