package prompts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, files map[string]string) List {
	t.Helper()
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, "prompts"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, "prompts", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	list, err := Load(Quick, filepath.Join(home, "config.toml"))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "# Token checks\n\nCheck the café's JWT.\nThen its expiry.\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := Entry{Name: "jwt", Summary: "Token checks", Text: "Check the café's JWT.\nThen its expiry."}
	for _, file := range [][2]string{
		{"jwt.md", clean}, {"JWT.MD", clean}, {"jwt.Markdown", clean}, {"jwt.md", "\ufeff" + clean}, {"jwt.md", wide},
		{"jwt.md", strings.ReplaceAll(clean, "\n", "\r\n")}, {"jwt.md", strings.ReplaceAll(clean, "\n", "\r")},
		{"jwt.md", strings.Replace(clean, " ", "\u00a0", 1)}, {"jwt.md", "\n\n" + clean + "\n\n"},
		{"jwt.md", "---\ntags: web\n---\n" + clean},
	} {
		if got, err := load(t, map[string]string{file[0]: file[1]}).Find("Jwt"); got != want || err != nil {
			t.Errorf("%q gave %+v, %v", file, got, err)
		}
	}
}

func TestOwnFilesJoinOrReplaceTheBuiltIn(t *testing.T) {
	list := load(t, map[string]string{"Explain.md": "In French.", "csrf.md": "CSRF?", "._csrf.md": "\x00", "notes.txt": "no"})
	var names []string
	for _, e := range list.Entries {
		names = append(names, e.Name)
	}
	if got := strings.Join(names, " "); got != "access csrf explain flaws writeup" {
		t.Errorf("the names are %s", got)
	}
	if e, _ := list.Find("explain"); e.Text != "In French." {
		t.Errorf("explain is %+v", e)
	}
}

func TestAFaultyFileNamesItsCauseAndSparesTheRest(t *testing.T) {
	list := load(t, map[string]string{
		"blank.md": " \n", "latin.md": "caf\xe9", "huge.md": strings.Repeat("x", maxSize+1), "twice.md": "a", "twice.markdown": "b",
	})
	for name, want := range map[string]string{
		"blank": "blank.md: it is empty", "latin": "not UTF-8", "huge": "64 KiB", "twice": "same name", "absent": "choose from: access",
	} {
		if _, err := list.Find(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", name, err, want)
		}
	}
	if _, err := list.Find("flaws"); err != nil {
		t.Error(err)
	}
}
