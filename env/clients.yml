# What the tests use anydelta from: Node.js, for the packages in package.json, and the shells that it completes in.
channels: [conda-forge]
dependencies:
  - nodejs=26.10.0
  - fish=4.6.0
  - zsh=5.9
