version: 2
project_name: bench
dist: peer
builds:
  - builder: rust
    targets:
      - x86_64-unknown-linux-gnu
      - aarch64-unknown-linux-gnu
      - x86_64-apple-darwin
      - aarch64-apple-darwin
universal_binaries:
  - replace: true
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: darwin
        formats: [zip]
    wrap_in_directory: true
    files:
      - assets/**/*
