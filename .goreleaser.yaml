# Run by .ci/release, which sets BELAY_VERSION, has Go stamp that version, and fills build/ first.
version: 2
project_name: belay

builds:
  - main: ./cmd/belay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]

snapshot:
  version_template: "{{ .Env.BELAY_VERSION }}"

archives:
  - name_template: "belay_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: { owner: root, group: root }
    files:
      - { src: LICENSE, info: &owner { owner: root, group: root } }
      - { src: README.md, info: *owner }
      - { src: CHANGELOG.md, info: *owner }
      - { src: CONTRIBUTING.md, info: *owner }
      - { src: build/belay-burp.jar, strip_parent: true, info: *owner }
      - { src: docs, dst: docs, info: *owner }
      - { src: build/completions, dst: completions, info: *owner }
      - { src: build/man, dst: man, info: *owner }

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: build/belay-burp.jar

release:
  disable: true
