# Compiler, libraries and test drivers. `./dev` creates this under build/env/build.
channels: [conda-forge]
dependencies:
  - gxx_linux-64=15.3.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - libarrow=25.0.0
  - libparquet=25.0.0
  - libsqlite=3.53.4
  - sqlite=3.53.4
  - libpq=18.6
  - unixodbc=2.3.14
  - libiconv=1.18
  - lz4-c=1.10.0
  - zstd=1.5.7
  - simdjson=4.6.11
  - xxhash=0.8.3
  - cli11=2.7.2
  - tomlplusplus=3.3.0
  - gtest=1.18.0
  - tzdata=2026c
  - python=3.12.15
  - pyarrow-core=25.0.0
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - psycopg=3.3.3
  - pymysql=1.2.0
