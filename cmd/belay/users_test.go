package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUsersAreListedCorrectedAndFilteredBy(t *testing.T) {
	t.Parallel()
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "requests.har")
	entry := func(path, cookie, response string) string {
		return `{"startedDateTime":"2020-01-01T00:00:00Z","request":{"method":"GET","url":"https://shop.example` + path +
			`","httpVersion":"HTTP/1.1","headers":[{"name":"Cookie","value":"` + cookie + `"}]},` +
			`"response":{"status":200,"httpVersion":"HTTP/1.1","headers":[],"content":{"text":"` + response + `"}}}`
	}
	entries := []string{
		entry("/me", "sid=first-one", `{\"login\":\"alice\"}`), entry("/a", "sid=second-one", "a"), entry("/b", "theme=dark", "b"),
	}
	must(t, os.WriteFile(file, []byte(`{"log":{"entries":[`+strings.Join(entries, ",")+`]}}`), 0o600))
	run := func(args ...string) string {
		return string(belay(t, home, append([]string{"--burp", "off"}, args...)...))
	}
	run("import", file)
	run("users", "name", "user-2", "bob")
	run("users", "role", "bob", "shop", "clerk")

	wantInOrder(t, "the users", run("users", "--json"), `{"name":"alice","role":"","exchanges":1,"session":"unknown"`,
		`"credentials":["cookie sid"]`, `{"name":"bob","role":"shop clerk"`)
	wantInOrder(t, "the history", run("history", "--json"), `"user":"alice"`, `"user":"bob"`, `"user":null`)
	if got := run("history", "~user BOB"); !strings.HasPrefix(got, "#2 ") || !strings.HasSuffix(got, "by bob\n") {
		t.Errorf("bob's history is %q", got)
	}
	run("forget", "~user alice")
	if got := run("users"); !strings.HasPrefix(got, "bob  shop clerk") || strings.Count(got, "\n") != 1 {
		t.Errorf("after forgetting alice, the users are %q", got)
	}
}
