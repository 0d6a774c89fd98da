# Run a task with: go tool -modfile=task.mod task NAME
version: "3"

tasks:
  build:
    desc: Build the static binary ./belay
    cmd: CGO_ENABLED=0 go build -trimpath -o belay{{exeExt}} ./cmd/belay

  extension:
    desc: Build the Burp extension, burpapi/extension/target/belay-burp.jar, and the fake Burp that tests run it in
    cmd: mvn -B -q -f burpapi/extension package -DskipTests

  test:
    desc: Run the tests; those that need tmux, the extension, a real server or other programs' samples skip without it
    cmd: go test ./...

  lint:
    desc: Run go vet, golangci-lint and the extension's linters
    cmds:
      - go vet -tags e2e ./...
      - go tool -modfile=lint.mod golangci-lint run
      - mvn -B -q -f burpapi/extension verify -DskipTests

  bench:
    desc: Install the yardsticks, then run the benchmarks on one core
    vars:
      PEERS: { sh: bash .ci/install bench }
    cmds:
      - task: extension
      - PATH="$PATH:{{.PEERS}}" go test -run '^$' -bench . -cpu 1 -p 1 -timeout 30m ./...

  fuzz:
    desc: Fuzz each target in turn for TIME, five minutes by default; an input that fails stays in testdata, as a test
    cmd: |
      listed=$(go test -list '^Fuzz' ./...)
      while read -r word package _; do
        case $word in
          Fuzz*) targets="$targets $word" ;;
          ok)
            for target in $targets; do go test -run '^$' -fuzz "^$target\$" -fuzztime {{.TIME | default "5m"}} -fuzzminimizetime 10x "$package"; done
            targets= ;;
        esac
      done <<< "$listed"

  e2e:
    desc: Install the real peers, then run every test under the race detector
    vars:
      PEERS: { sh: bash .ci/install e2e }
    cmds:
      - mvn -B -q -f burpapi/extension verify
      - PATH="$PATH:{{.PEERS}}" go test -tags e2e -race -count=1 -timeout 90m ./...

  eval:
    desc: Put a tester's jobs to a backend of the file SETTINGS; CONTRIBUTING.md has BACKEND, MODES, JOBS, LIMIT and OUT
    requires: { vars: [SETTINGS] }
    vars:
      PEERS: { sh: '{{if ne .JOBS "demo"}}bash .ci/install e2e{{end}}' }
    cmds:
      - go test -tags e2e -c -o build/eval.test ./eval
      - >-
        PATH="$PATH{{with .PEERS}}:{{.}}{{end}}" build/eval.test -test.run '^TestBackend$' -settings {{shellQuote .SETTINGS}}
        {{with .BACKEND}}-backend {{shellQuote .}}{{end}} {{with .MODES}}-modes {{shellQuote .}}{{end}}
        {{with .JOBS}}-jobs {{shellQuote .}}{{end}} {{with .LIMIT}}-limit {{shellQuote .}}{{end}}
        -out {{.OUT | default (now | date "build/eval/2006-01-02-150405") | shellQuote}}

  release:
    desc: Build the archives for every system, the extension, and their checksums, into dist/
    cmd: bash .ci/release

  fixture:
    desc: Write the engagement and settings that every release after VERSION must open
    requires: { vars: [VERSION] }
    cmd: BELAY_FIXTURE="$PWD/cmd/belay/testdata/releases/{{.VERSION}}" go test -count=1 -run TestWriteFixture ./cmd/belay

  docs:
    desc: Write the generated pages and the golden screens anew
    cmd: BELAY_WRITE_DOCS=1 go test -count=1 -p 1 -run 'Current$' ./agent/... ./cmd/belay ./config ./tui

  picture:
    desc: Play a tester's day in tmux on the lab's Gitea, and draw docs/pictures from it
    vars:
      PEERS: { sh: bash .ci/install e2e }
    cmd: PATH="$PATH:{{.PEERS}}" BELAY_PICTURES="$PWD/docs/pictures" go test -tags e2e -count=1 -run TestATestersDay ./cmd/belay
