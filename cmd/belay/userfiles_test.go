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

// A userHome is a user's home folder with a space and an accent in its name. BELAY_HOME is "~/é b" below it.
type userHome struct {
	*testing.T
	dir string
}

func newUserHome(t *testing.T) userHome {
	u := userHome{t, filepath.Join(t.TempDir(), "Zoë M")}
	must(t, os.MkdirAll(filepath.Join(u.dir, "é b"), 0o700))
	return u
}

func (u userHome) save(name, text string) {
	u.Helper()
	must(u, os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600))
}

// run returns the output and the messages, whatever the exit status.
func (u userHome) run(stdin string, args ...string) (stdout, stderr string) {
	var out, messages strings.Builder
	command := exec.CommandContext(u.Context(), "belay", append([]string{"--burp", "Off"}, args...)...)
	command.Env = append(os.Environ(), "HOME="+u.dir, "USERPROFILE="+u.dir, "BELAY_HOME=~/é b")
	command.Dir = u.TempDir()
	command.Stdin = strings.NewReader(stdin)
	command.Stdout, command.Stderr = &out, &messages
	if err := command.Run(); err != nil {
		messages.WriteString(err.Error())
	}
	return out.String(), messages.String()
}

// wantOutput runs a command that must print a text, to either stream.
func (u userHome) wantOutput(text string, args ...string) {
	u.Helper()
	if stdout, stderr := u.run("", args...); !strings.Contains(stdout+stderr, text) {
		u.Errorf("belay %q lacks %q:\n%.300s\n%.300s", args, text, stdout, stderr)
	}
}

func TestFilesFromPowerShell(t *testing.T) {
	t.Parallel()
	inUTF16 := func(text string) string {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		must(t, err)
		return text
	}
	u := newUserHome(t)
	u.save("my settings.toml", inUTF16("\n[privacy]\nmode = 'Off'\npatterns = ['rené']\n[backends.work]\nkind = 'Ollama'\n"))
	u.save("a request.txt", inUTF16("\nGET https://shop.example/?who=rené HTTP/1.1\n\n"))
	u.wantOutput("1 added", "import", "~/a request.txt")
	u.wantOutput("GET https://shop.example/?who=rené HTTP/1.1", "show", "1")
	u.wantOutput("?who=[REDACTED] HTTP", "--config=~/my settings.toml", "redact", "~/a request.txt")

	_, messages := u.run(inUTF16("plain-words\n"), "--config=~/my settings.toml", "secret", "set", "work")
	settings, err := config.Load(filepath.Join(u.dir, "my settings.toml"))
	must(t, err)
	paths := config.Paths{MasterKey: filepath.Join(u.dir, "é b", "master.key")}
	if key, err := settings.Backends["work"].Key(t.Context(), paths); key != "plain-words" {
		t.Errorf("the key is %q, %v: %s", key, err, messages)
	}
}

func TestNamesOfToolsInSettings(t *testing.T) {
	t.Parallel()
	u := newUserHome(t)
	u.save("é b/config.toml", "tools.disabled = ['URL_Encode', 'ext:Notes:*']")
	u.wantOutput("listed under [tools] disabled", "tools")
	u.save("é b/config.toml", "tools.disabled = ['url_encod']")
	u.wantOutput(`tools.disabled has "url_encod", which is no tool`, "tools")
}

func TestChoicesInAnyCaseAndWithSpaces(t *testing.T) {
	t.Parallel()
	u := newUserHome(t)
	u.wantOutput("</html>", "findings", "--format", " HTML", "--severity", "High ")
	f := globalFlags{burp: " Off ", backend: " Rules", mode: "Strict "}
	var settings config.Settings
	err := f.override(&settings, config.Paths{})
	if err != nil || settings.Burp.URL != config.BurpOff || settings.Backend != "rules" {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestAClientsSetUpHasWholePaths(t *testing.T) {
	t.Parallel()
	u := newUserHome(t)
	u.save("mine.toml", "")
	stdout, stderr := u.run("", "--config=~/mine.toml", "serve", "--print-config", "codex")
	for _, name := range []string{"mine.toml", "é b"} {
		if want := filepath.Join(u.dir, name); !strings.Contains(stdout, want) {
			t.Errorf("the set-up lacks %s:\n%s%s", want, stdout, stderr)
		}
	}
}

func TestServingSaysOnceThatAKeyWasSealed(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"--stdio", "--print-config=codex"} {
		u := newUserHome(t)
		u.save("é b/config.toml", "serve.origins = ['https://a.example']\n[backends.work]\nkind = 'ollama'\napi_key = 'plain-words'\n")
		_, stderr := u.run("", "serve", how)
		if strings.Count(stderr, "now sealed") != 1 || strings.Count(stderr, "have no effect") != 1 {
			t.Errorf("%s: %s", how, stderr)
		}
	}
}
