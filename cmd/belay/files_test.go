package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"belay/config"
)

// A desk is a user's home folder, with belay's own below it, as ~/é b.
type desk struct {
	*testing.T
	home string
}

func newDesk(t *testing.T) desk {
	d := desk{t, filepath.Join(t.TempDir(), "Zoë M")}
	must(t, os.MkdirAll(filepath.Join(d.home, "é b"), 0o700))
	return d
}

func (d desk) save(name, text string) {
	d.Helper()
	must(d, os.WriteFile(filepath.Join(d.home, name), []byte(text), 0o600))
}

// run returns the output and the messages, whatever the exit status.
func (d desk) run(stdin string, args ...string) (stdout, stderr string) {
	var out, messages strings.Builder
	command := exec.CommandContext(d.Context(), "belay", append([]string{"--burp", "Off"}, args...)...)
	command.Env = append(os.Environ(), "HOME="+d.home, "USERPROFILE="+d.home, "BELAY_HOME=~/é b")
	command.Dir, command.Stdin, command.Stdout, command.Stderr = d.TempDir(), strings.NewReader(stdin), &out, &messages
	if err := command.Run(); err != nil {
		messages.WriteString(err.Error())
	}
	return out.String(), messages.String()
}

// wants runs a command that must print a text, to either stream.
func (d desk) wants(text string, args ...string) {
	d.Helper()
	if stdout, stderr := d.run("", args...); !strings.Contains(stdout+stderr, text) {
		d.Errorf("belay %q lacks %q:\n%.300s\n%.300s", args, text, stdout, stderr)
	}
}

func TestFilesFromPowerShell(t *testing.T) {
	t.Parallel()
	saved := func(text string) string {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		must(t, err)
		return text
	}
	d := newDesk(t)
	d.save("my settings.toml", saved("\n[privacy]\nmode = 'Off'\npatterns = ['rené']\n[backends.work]\nkind = 'Ollama'\n"))
	d.save("a request.txt", saved("\nGET https://shop.example/?who=rené HTTP/1.1\n\n"))
	d.wants("1 added", "import", "~/a request.txt")
	d.wants("GET https://shop.example/?who=rené HTTP/1.1", "show", "1")
	d.wants("?who=[REDACTED] HTTP", "--config=~/my settings.toml", "redact", "~/a request.txt")

	_, messages := d.run(saved("plain-words\n"), "--config=~/my settings.toml", "secret", "set", "work")
	settings, err := config.Load(filepath.Join(d.home, "my settings.toml"))
	must(t, err)
	if key, err := settings.Backends["work"].Key(t.Context(), config.Paths{MasterKey: filepath.Join(d.home, "é b", "master.key")}); key != "plain-words" {
		t.Errorf("the key is %q, %v: %s", key, err, messages)
	}
}

func TestNamesOfToolsInSettings(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("é b/config.toml", "tools.disabled = ['URL_Encode', 'ext:Notes:*']")
	d.wants("listed under [tools] disabled", "tools")
	d.save("é b/config.toml", "tools.disabled = ['url_encod']")
	d.wants(`tools.disabled has "url_encod", which is no tool`, "tools")
}

func TestChoicesInAnyCaseAndWithSpaces(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.wants("</html>", "findings", "--format", " HTML", "--severity", "High ")
	f := globalFlags{burp: " Off ", backend: " Rules", mode: "Strict "}
	var settings config.Settings
	if err := f.override(&settings, config.Paths{}); err != nil || settings.Burp.URL != config.BurpOff || settings.Backend != "rules" {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestAClientsSetUpHasWholePaths(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("mine.toml", "")
	stdout, stderr := d.run("", "--config=~/mine.toml", "serve", "--print-config", "codex")
	for _, name := range []string{"mine.toml", "é b"} {
		if want := filepath.Join(d.home, name); !strings.Contains(stdout, want) {
			t.Errorf("the set-up lacks %s:\n%s%s", want, stdout, stderr)
		}
	}
}

func TestServingSaysOnceThatAKeyWasSealed(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"--stdio", "--print-config=codex"} {
		d := newDesk(t)
		d.save("é b/config.toml", "serve.origins = ['https://a.example']\n[backends.work]\nkind = 'ollama'\napi_key = 'plain-words'\n")
		if _, stderr := d.run("", "serve", how); strings.Count(stderr, "now sealed") != 1 || strings.Count(stderr, "have no effect") != 1 {
			t.Errorf("%s: %s", how, stderr)
		}
	}
}
