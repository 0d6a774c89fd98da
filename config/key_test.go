package config

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func newHome(t *testing.T, settings string) Paths {
	t.Helper()
	return Paths{Settings: write(t, settings), MasterKey: filepath.Join(t.TempDir(), "data", "master.key")}
}

// wantKey checks that the backend's key is want. If want starts with "!", it checks for an error that holds the rest of
// want, a next step and no secret.
func wantKey(t *testing.T, b Backend, paths Paths, want string) {
	t.Helper()
	key, err := b.Key(t.Context(), paths)
	if problem, fails := strings.CutPrefix(want, "!"); !fails {
		if key != want || err != nil {
			t.Errorf("%+v gives %q, %v; want %q", b, key, err, want)
		}
	} else if err == nil || !strings.Contains(err.Error(), problem) ||
		!strings.Contains(err.Error(), "; ") || strings.Contains(key+err.Error(), "hush") {
		t.Errorf("%+v gives %q, %v; want an error with %q", b, key, err, problem)
	}
}

func TestKeySources(t *testing.T) {
	t.Setenv("BELAY_TEST_KEY", "hush\r\n")
	t.Setenv("BELAY_TEST_EMPTY", "")
	wantKey(t, Backend{}, Paths{}, "")
	wantKey(t, Backend{APIKey: " plain ", APIKeyEnv: "BELAY_TEST_KEY"}, Paths{}, "plain")
	wantKey(t, Backend{APIKeyEnv: "BELAY_TEST_KEY"}, Paths{}, "hush")
	wantKey(t, Backend{APIKeyEnv: "BELAY_TEST_EMPTY"}, Paths{}, "!BELAY_TEST_EMPTY is not set")
	wantKey(t, Backend{APIKeyCmd: []string{"echo hush"}}, Paths{}, "!no shell")
	wantKey(t, Backend{APIKeyCmd: []string{"./echo hush"}}, Paths{}, "!cannot start")
}

func TestKeyFromAProgram(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not on the PATH")
	}
	for script, want := range map[string]string{
		`printf 'hush\r\nuser: me\n'`:         "hush",
		`printf '\357\273\277hush\r\n'`:       "hush",
		`printf hush`:                         "hush",
		`echo hush; head -c 300000 /dev/zero`: "hush",
		`echo hush; echo hush >&2; exit 3`:    "!exit status 3",
		`echo; echo hush`:                     "!printed no key",
	} {
		wantKey(t, Backend{APIKeyCmd: []string{"sh", "-c", script}}, Paths{}, want)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := (Backend{APIKeyCmd: []string{"sleep", "900"}}).Key(ctx, Paths{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a program that hangs gives %v", err)
	}
}

func TestEachWayToLoseASealedKey(t *testing.T) {
	paths := newHome(t, "")
	sealed, err := seal(paths.MasterKey, "hush")
	must(t, err)
	b := Backend{APIKey: sealed}
	wantKey(t, b, paths, "hush")
	for _, damaged := range []string{
		"ENC1:", "ENC1:hush", "ENC1:!", sealed[:len(sealed)-4], sealed[:20] + "AAAAAAAA" + sealed[28:],
	} {
		wantKey(t, Backend{APIKey: damaged}, paths, "!api_key is damaged")
	}
	must(t, os.Remove(paths.MasterKey))
	wantKey(t, b, paths, "!is missing")
	_, err = seal(paths.MasterKey, "other")
	must(t, err)
	wantKey(t, b, paths, "!another master key")
	must(t, os.WriteFile(paths.MasterKey, []byte("short"), 0o600))
	wantKey(t, b, paths, "!master.key is damaged")
	if _, err := seal(paths.MasterKey, "other"); err == nil || content(t, paths.MasterKey) != "short" {
		t.Error("a damaged master key was replaced")
	}
}

func TestRacersShareOneMasterKey(t *testing.T) {
	paths, sealed := newHome(t, ""), make([]string, 16)
	var racers sync.WaitGroup
	for i := range sealed {
		racers.Go(func() { sealed[i], _ = seal(paths.MasterKey, "hush") })
	}
	racers.Wait()
	for _, value := range sealed {
		wantKey(t, Backend{APIKey: value}, paths, "hush")
	}
	wantMode(t, paths.MasterKey, 0o600)
	wantMode(t, filepath.Dir(paths.MasterKey), 0o700)
}

func TestWhatANewerBelaySealedIsNeitherUsedNorReplaced(t *testing.T) {
	const newer = "ENC2:hush"
	settings := "[backends.work]\nkind = 'openai'\napi_key = '" + newer + "'\n"
	paths := newHome(t, settings)
	SealKeys(paths, paths.Settings)
	if got := content(t, paths.Settings); got != settings {
		t.Errorf("the settings became %q", got)
	}
	wantKey(t, Backend{APIKey: newer}, paths, "!newer belay")

	paths.Engagement = t.TempDir()
	kept := filepath.Join(paths.Engagement, "token")
	must(t, os.WriteFile(kept, []byte(newer), 0o600))
	_, err := (&SealedSecrets{Paths: paths}).Update("token", func(string, error) (string, error) { return "other", nil })
	if !errors.Is(err, errSealedByNewer) || content(t, kept) != newer {
		t.Errorf("replacing it gives %v, and leaves %q", err, content(t, kept))
	}
}

func TestBurpTokenIsSealedInPlace(t *testing.T) {
	paths := newHome(t, "[burp]\nToken = 'hush' # mine\n")
	notices := SealKeys(paths, paths.Settings)
	got := sealedValue.ReplaceAllString(content(t, paths.Settings), "§")
	if got != "[burp]\nToken = § # mine\n" || len(notices) != 1 {
		t.Errorf("the file became %q, with notices %q", got, notices)
	}
	if token, err := load(t, paths.Settings).Burp.Token(t.Context(), paths); token != "hush" || err != nil {
		t.Errorf("got %q, %v", token, err)
	}
	t.Setenv("BELAY_TEST_TOKEN", "later")
	later := load(t, paths.Settings, write(t, "burp.token_env = 'BELAY_TEST_TOKEN'"))
	if token, err := later.Burp.Token(t.Context(), paths); token != "later" || err != nil {
		t.Errorf("a later file gives %q, %v", token, err)
	}
	if _, err := Load(write(t, "[burp]\ntoken = 'hush'\ntoken_cmd = ['x']")); err == nil ||
		!strings.Contains(err.Error(), "burp.token, token_cmd and token_env exclude") {
		t.Errorf("two sources give %v", err)
	}
}

func TestAKeeperStoresSecretsSealedOrInMemory(t *testing.T) {
	onDisk := newHome(t, "")
	onDisk.Engagement = filepath.Join(t.TempDir(), "job")
	for _, paths := range []Paths{{}, onDisk} {
		secrets := &SealedSecrets{Paths: paths}
		for range 2 {
			_, err := secrets.Update("token", func(old string, err error) (string, error) { return old + "hush!", err })
			must(t, err)
		}
		if got, err := secrets.Read("token"); got != "hush!hush!" || err != nil {
			t.Errorf("with %+v, got %q, %v", paths, got, err)
		}
	}
	file := filepath.Join(onDisk.Engagement, "token")
	if text := content(t, file); !isSealed(text) || strings.Contains(text, "hush!") {
		t.Errorf("the file holds %q", text)
	}
	wantMode(t, file, 0o600)
	must(t, os.Remove(onDisk.MasterKey))
	if _, err := (&SealedSecrets{Paths: onDisk}).Read("token"); !errors.Is(err, ErrSealed) {
		t.Errorf("without the master key, got %v", err)
	}
}
