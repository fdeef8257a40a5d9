version: 2
project_name: toolcrib

before:
  hooks:
    - sh packaging/completions.sh

builds:
  - main: ./cmd/toolcrib
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - {goos: windows, goarch: arm64}
    flags: [-trimpath]
    ldflags: ["-s -w -X toolcrib/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README.md
      - docs
      - {src: .cache/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    maintainer: The toolcrib authors
    description: One MCP server that finds, calls and chains all your tools.
    license: MIT
    section: devel
    recommends: [ca-certificates]
    suggests: [python3]
    contents:
      - {src: .cache/completions/toolcrib.bash, dst: /usr/share/bash-completion/completions/toolcrib}
      - {src: .cache/completions/toolcrib.zsh, dst: /usr/share/zsh/vendor-completions/_toolcrib}
      - {src: .cache/completions/toolcrib.fish, dst: /usr/share/fish/vendor_completions.d/toolcrib.fish}
      - {src: LICENSE, dst: /usr/share/doc/toolcrib/copyright}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# It only builds. Publishing would need a git remote, even to check this file.
release:
  disable: true
