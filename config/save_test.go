package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var sealedValue = regexp.MustCompile(`"ENC1:[\w+/=]+"`)

func content(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func wantMode(t *testing.T, name string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(name)
	must(t, err)
	if info.Mode().Perm() != want && runtime.GOOS != "windows" {
		t.Errorf("%s has mode %v", name, info.Mode())
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomSettings returns a file with § for the keys of the backends b0, b1 and b2.
func randomSettings(r *rand.Rand) string {
	text := pick(r, "", "# api_key = \"é😀\"\n\n", "privacy.patterns = ['''\napi_key = \"x\"\n''']\n")
	form := pick(r,
		[3]string{"", "[backends.N] # 😀\n\tmodel = 'hush'\n K=§ # old\n", ""},
		[3]string{"", "[ Backends . 'N' ]\nK\t=  §\n", ""},
		[3]string{"", "backends.N.K = §\n", "# end"},
		[3]string{"[backends]\n", "N = { model = \"é\", K = §}\n", "[burp]\n"},
		[3]string{"backends = { # all\n", "\"N\".K = §, # one\n", "}"})
	text += form[0]
	for i := range 3 {
		text += strings.NewReplacer("N", fmt.Sprint("b", i), "K",
			pick(r, "api_key", "API_KEY", `"api_key"`, `'api_key'`)).Replace(form[1])
	}
	return strings.ReplaceAll(text+form[2], "\n", pick(r, "\n", "\r\n"))
}

func TestSealingChangesOnlyTheKeys(t *testing.T) {
	r, paths := rand.New(rand.NewPCG(1, 2)), newHome(t, "")
	for range 60 {
		form := randomSettings(r)
		text := form
		for i := range 3 {
			text = strings.Replace(text, "§",
				fmt.Sprintf(pick(r, `"hush#%d"`, `'hush#%d'`, `"\u0068ush#%d"`, "'''\nhush#%d'''", "\"\"\"hu\\\n sh#%d\"\"\""), i), 1)
		}
		e := pick[encoding.Encoding](r, encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			unicode.UTF16(unicode.BigEndian, unicode.UseBOM))
		saved, _ := e.NewEncoder().String(text)
		must(t, os.WriteFile(paths.Settings, []byte(saved), 0o600))
		notices := SealKeys(paths, paths.Settings)
		backends := load(t, paths.Settings).Backends
		for i := range 3 {
			b := backends[fmt.Sprint("b", i)]
			wantKey(t, b, paths, fmt.Sprint("hush#", i))
			form = strings.Replace(form, "§", sealedValue.FindString(`"`+b.APIKey+`"`), 1)
		}
		want, _ := e.NewEncoder().String(form)
		if again := SealKeys(paths, paths.Settings); len(notices) != 1 || again != nil || content(t, paths.Settings) != want {
			t.Fatalf("%q became %q, with notices %q, then %q", saved, content(t, paths.Settings), notices, again)
		}
	}
}

func TestSealingKeepsALinkAndMakesTheFilePrivate(t *testing.T) {
	paths, link := newHome(t, "backends.a.api_key = 'hush'"), filepath.Join(t.TempDir(), "link")
	must(t, os.Chmod(paths.Settings, 0o644))
	if err := os.Symlink(paths.Settings, link); err != nil {
		t.Skip("no symbolic links here")
	}
	SealKeys(paths, link)
	if _, err := os.Readlink(link); err != nil || !sealedValue.MatchString(content(t, paths.Settings)) {
		t.Errorf("link: %v; file: %s", err, content(t, paths.Settings))
	}
	wantMode(t, paths.Settings, 0o600)
}

func TestReadOnlySettingsStillWork(t *testing.T) {
	paths := newHome(t, "backends.a.api_key = 'hush'")
	must(t, os.Chmod(paths.Settings, 0o400))
	notices := fmt.Sprint(SealKeys(paths, paths.Settings))
	if !strings.Contains(notices, "read-only") || strings.Contains(notices, "hush") ||
		!strings.Contains(content(t, paths.Settings), "hush") {
		t.Errorf("notices %s", notices)
	}
	wantKey(t, load(t, paths.Settings).Backends["a"], paths, "hush")
}

func TestNothingToSealWritesNothing(t *testing.T) {
	for _, text := range []string{
		"backends.a.api_key = ''", "backends.a.api_key = 'hush'\nname = 'another program'", "api_key = 'hush",
	} {
		paths := newHome(t, text)
		notices := SealKeys(paths, paths.Settings, paths.Settings+".absent")
		if _, err := os.Stat(paths.MasterKey); err == nil || notices != nil || content(t, paths.Settings) != text {
			t.Errorf("%q: something was written; notices %q", text, notices)
		}
	}
}

func typed() (string, error) { return "hush", nil }

func TestSaveKeyReplacesTheSource(t *testing.T) {
	for text, want := range map[string]string{
		"[backends.a]": "[backends.a]\napi_key = §",
		"[backends.a]\r\nkind = 'x' # c\r\n\r\n[burp]":                   "[backends.a]\r\nkind = 'x' # c\r\napi_key = §\r\n\r\n[burp]",
		"[backends.a]\n  api_key_env = 'A'\nkind = 'x'\n":                "[backends.a]\nkind = 'x'\napi_key = §\n",
		"[backends.a]\napi_key = ''\napi_key_cmd = [\n'p', # c\n] # d":   "[backends.a]\napi_key = §\n # d",
		"[backends.A]\napi_key_env = 'A'\n[backends.a]\napi_key = 'o'":   "[backends.A]\napi_key_env = 'A'\n[backends.a]\napi_key = §",
		"backends.a.api_key_env = 'A'\n[burp]":                           "backends.a.api_key = §\n[burp]",
		"[backends]\na.kind = 'x'\n":                                     "[backends]\na.kind = 'x'\na.api_key = §\n",
		"backends.a = {}":                                                "backends.a = {api_key = §}",
		"backends.a = { api_key_cmd = ['p'] }":                           "backends.a = { api_key = § }",
		"backends = {a.api_key = '', b.kind = 'x', a.api_key_env = 'A'}": "backends = {a.api_key = §, b.kind = 'x', }",
	} {
		paths := newHome(t, text)
		_, err := SaveKey(paths, "a", typed, paths.Settings)
		if got := sealedValue.ReplaceAllString(content(t, paths.Settings), "§"); err != nil || got != want {
			t.Errorf("%q became %q, %v", text, got, err)
		}
		wantKey(t, load(t, paths.Settings).Backends["a"], paths, "hush")
	}
}

func TestSaveKeyWritesWhereItTakesEffect(t *testing.T) {
	for text, want := range map[string]int{"backends.a.model = 'm'": 0, "backends.a.api_key_env = 'A'": 1} {
		paths := newHome(t, "backends.a.kind = 'x'")
		files := []string{paths.Settings, write(t, text)}
		if got, err := SaveKey(paths, "a", typed, files...); err != nil || got != files[want] {
			t.Errorf("%q: wrote %s, %v", text, got, err)
		}
		wantKey(t, load(t, files...).Backends["a"], paths, "hush")
	}
}

func TestSaveBackendKeepsWhatIsThere(t *testing.T) {
	const table = "\n[backends.new]\nkind = \"ollama\"\nmodel = \"m\"\n"
	for text, want := range map[string]string{
		"":                          "backend = \"new\"\n" + table,
		"\ufeff# mine\n[burp]":      "\ufeffbackend = \"new\"\n# mine\n[burp]\n" + table,
		"backend = '' # none\r\n":   "backend = \"new\" # none\r\n" + strings.ReplaceAll(table, "\n", "\r\n"),
		"backend = 'rules'\n":       "backend = 'rules'\n" + table,
		"backends.a.kind = 'x'\n":   "backends.a.kind = 'x'\nbackend = \"new\"\n" + table,
		"backends = {a.kind = 'x'}": "backends = {a.kind = 'x', new.kind = \"ollama\", new.model = \"m\"}\nbackend = \"new\"",
		table:                       "backend = \"new\"\n" + table,
	} {
		paths := newHome(t, text)
		err := SaveBackend(paths, "new", Backend{Kind: "ollama", Model: "m", APIKey: "hush"})
		if err != nil || content(t, paths.Settings) != want {
			t.Errorf("%q became %q, %v", text, content(t, paths.Settings), err)
		}
	}
}

func TestSaveBackendCreatesAndQuotes(t *testing.T) {
	const odd = "a.b \"'\\\n\x7f]é"
	paths := Paths{Settings: filepath.Join(t.TempDir(), "new", "config.toml")}
	b := Backend{Kind: "openai", Model: odd, BaseURL: "https://llm.example/v1", APIKeyEnv: "A"}
	must(t, SaveBackend(paths, odd, b))
	if s := load(t, paths.Settings); s.Backend != odd || !reflect.DeepEqual(s.Backends, map[string]Backend{odd: b}) {
		t.Errorf("got %+v", s)
	}
	wantMode(t, paths.Settings, 0o600)
	wantMode(t, filepath.Dir(paths.Settings), 0o700)
}

func TestSaveBackendRefuses(t *testing.T) {
	const text = "[backends.work]\napi_key_env = 'A'"
	for name, b := range map[string]Backend{
		"work": {BaseURL: "other.example"}, "url": {BaseURL: "ftp://a"}, "text": {Model: "\xff"},
	} {
		if paths := newHome(t, text); SaveBackend(paths, name, b) == nil || content(t, paths.Settings) != text {
			t.Errorf("%+v gives %q", b, content(t, paths.Settings))
		}
	}
}
