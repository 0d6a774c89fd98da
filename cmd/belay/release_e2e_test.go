//go:build e2e && linux

package main

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A clone is the last commit, as someone else would get it.
type clone struct {
	*testing.T
	dir string
}

func newClone(t *testing.T) clone {
	checkout, err := filepath.Abs("../..")
	must(t, err)
	dir := t.TempDir()
	clone{t, dir}.run("git", "clone", "-q", "--no-tags", "file://"+checkout, "belay")
	c := clone{t, filepath.Join(dir, "belay")}
	c.run("git", "remote", "remove", "origin")
	return c
}

// run leaves out the machine's GOFLAGS, which may turn the stamping of versions off.
func (c clone) run(name string, args ...string) string {
	c.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(c.Context(), name, args...)
	command.Dir = c.dir
	command.Stderr = &stderr
	command.Env = append(os.Environ(), "GOFLAGS=-buildvcs=auto")
	out, err := command.Output()
	if err != nil {
		c.Fatalf("%s %v: %v\n%s%s", name, args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (c clone) install() string {
	bin := c.TempDir()
	c.run("env", "GOBIN="+bin, "go", "install", "./cmd/belay")
	return filepath.Join(bin, "belay")
}

// untaggedVersion returns the newest release, and the commit's hash.
func (c clone) untaggedVersion() string {
	return newestRelease + "+" + c.run("git", "log", "-1", "--abbrev=12", "--format=%h")
}

func (c clone) wantVersion(want string, command ...string) {
	c.Helper()
	if got := c.run(command[0], append(command[1:], "--version")...); got != "belay "+want {
		c.Errorf("%v says %q, want the version %s", command, got, want)
	}
}

// wantDemo runs a binary in an empty folder, with an empty home, and neither Go nor belay on the PATH.
func wantDemo(t *testing.T, binary string) {
	home := t.TempDir()
	p := startProgram(t, 100, 50, "env", "-i", "-C", home, "HOME="+home, "TERM=xterm-256color", "LANG=C.UTF-8", binary, "--demo")
	p.reachesThePayoff(home)
}

func TestInstallingFromAClone(t *testing.T) {
	c := newClone(t)
	binary := c.install()
	c.wantVersion("v"+c.untaggedVersion(), binary)
	c.wantVersion("v"+newestRelease+"+source", "go", "run", "./cmd/belay")
	c.run("git", "tag", "v0.9.9")
	c.wantVersion("v0.9.9", c.install())
	must(t, os.WriteFile(filepath.Join(c.dir, "README.md"), nil, 0o600))
	c.wantVersion("v0.9.9+dirty", c.install())
	must(t, os.RemoveAll(c.dir))
	wantDemo(t, binary)
}

func TestTheArchives(t *testing.T) {
	c := newClone(t)
	c.run("bash", ".ci/release")
	version, dist := c.untaggedVersion(), clone{t, filepath.Join(c.dir, "dist")}
	if checked := dist.run("sha256sum", "--check", "--strict", "checksums.txt"); strings.Count(checked, ": OK") != 7 {
		t.Errorf("the checksums cover:\n%s", checked)
	}
	wantExtension(t, filepath.Join(dist.dir, "belay-burp.jar"))
	unpacked, revision := t.TempDir(), "vcs.revision="+c.run("git", "rev-parse", "HEAD")
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			name := "belay_" + version + "_" + system + "_" + arch
			dist.unpack(name, unpacked)
			checkArchive(t, filepath.Join(unpacked, name), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "-trimpath=true", revision)
			dist.run("cmp", "belay-burp.jar", filepath.Join(unpacked, name, "belay-burp.jar"))
		}
	}
	// Built again, later and in another time zone, the extension has the same bytes.
	must(t, os.RemoveAll(filepath.Join(c.dir, "burpapi/extension/target")))
	c.run("env", "TZ=Asia/Tokyo", "mvn", "-B", "-q", "-f", "burpapi/extension", "package", "-Dmaven.test.skip")
	c.run("cmp", "dist/belay-burp.jar", "burpapi/extension/target/belay-burp.jar")
	must(t, os.RemoveAll(c.dir))

	ours := clone{t, filepath.Join(unpacked, "belay_"+version+"_linux_"+runtime.GOARCH)}
	binary := filepath.Join(ours.dir, "belay")
	wantStatic(t, binary)
	ours.wantVersion("v"+version, binary)
	wantDemo(t, binary)
	page := ours.run("sh", "-c", `MANWIDTH=100 "$0" --warnings -l man/belay.1 2>&1`, program(t, "man"))
	wantInOrder(t, "the man page", page, "SYNOPSIS", "--engagement NAME", "belay forget '~d mail.example'",
		"EXIT STATUS", "belay "+version)
	if regexp.MustCompile(`troff:|\\f[BIR]`).MatchString(page) {
		t.Errorf("the man page has faults:\n%s", page)
	}
	ours.run("bash", "-n", "completions/belay.bash")
}

func (c clone) unpack(name, into string) {
	if !strings.Contains(name, "windows") {
		c.run("tar", "-xf", name+".tar.gz", "-C", into)
		return
	}
	archive, err := zip.OpenReader(filepath.Join(c.dir, name+".zip"))
	must(c.T, err)
	defer func() { _ = archive.Close() }()
	must(c.T, os.CopyFS(into, archive))
}

func checkArchive(t *testing.T, dir string, settings ...string) {
	manual, err := fs.Glob(os.DirFS("../.."), "docs/*.*")
	must(t, err)
	for _, name := range append(manual,
		"LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/setup.md", "docs/examples/backend.py", "man/belay.1",
		"completions/belay.bash", "completions/_belay", "completions/belay.fish", "completions/belay.ps1",
	) {
		if data, err := fs.ReadFile(os.DirFS(dir), name); len(data) == 0 {
			t.Errorf("%s lacks %s: %v", filepath.Base(dir), name, err)
		}
	}
	binary := filepath.Join(dir, "belay")
	if slices.Contains(settings, "GOOS=windows") {
		binary += ".exe"
	}
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	for _, want := range settings {
		if !slices.Contains(strings.Fields(info.String()), want) {
			t.Errorf("%s was not built with %s", binary, want)
		}
	}
}

func wantExtension(t *testing.T, path string) {
	jar, err := zip.OpenReader(path)
	must(t, err)
	defer func() { _ = jar.Close() }()
	_, err = fs.Stat(jar, "belay/burp/BelayExtension.class")
	must(t, err)
}

func wantStatic(t *testing.T, binary string) {
	file, err := elf.Open(binary)
	must(t, err)
	defer func() { _ = file.Close() }()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the binary has a %s segment", segment.Type)
		}
	}
}
