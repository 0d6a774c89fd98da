package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"belay/agent"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

const (
	fixtureCookie = "madeup1madeup1madeup1"
	fixtureHAR    = `{"log":{"entries":[
{"startedDateTime":"2026-01-02T03:04:05Z","request":{"method":"GET","url":"http://shop.example/login","headers":[]},
 "response":{"status":200,"headers":[{"name":"Content-Type","value":"text/html"},
  {"name":"Set-Cookie","value":"sid=` + fixtureCookie + `"}],"content":{"text":"<html>Welcome, Zoë</html>"}}},
{"startedDateTime":"2026-01-02T03:04:06Z","request":{"method":"GET","url":"http://shop.example/orders/1",
  "headers":[{"name":"Cookie","value":"sid=` + fixtureCookie + `"}]},
 "response":{"status":200,"headers":[{"name":"Content-Type","value":"text/plain"}],
  "content":{"text":"one rope for ACME-12345678, of project falcon"}}}]}}`
	fixtureOwnSettings = `[scope]
include = ["http://shop.example"]

[privacy]
patterns = ['ACME-\d{8}']

[audit]
enabled = true
verbose = true
roll_kb = 4
`
)

// fixtureHome returns a home with what a fixture leaves out: the master key, and the address of a model that gives the
// replies in turn. It also returns the requests that the model gets.
func fixtureHome(t *testing.T, replies ...string) (home string, requests chan string) {
	requests = make(chan string, len(replies))
	left := make(chan string, len(replies))
	for _, reply := range replies {
		left <- reply
	}
	close(left)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/completions") {
			_, _ = io.WriteString(w, `{"data":[{"id":"small"},{"id":"big"}]}`)
		} else if reply, more := <-left; more {
			request, _ := io.ReadAll(r.Body)
			requests <- string(request)
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\n", reply)
		}
	}))
	t.Cleanup(model.Close)
	home = writeSettings(t, "[burp]\nurl = 'off'\n[backends.work]\nkind = 'openai-compatible'\nmodel = 'small'\n"+
		fmt.Sprintf("tool_calls = 'native'\nbase_url = %q\n", model.URL))
	master := sha256.Sum256([]byte("a made-up phrase for the fixtures of belay"))
	must(t, os.WriteFile(filepath.Join(home, "master.key"), master[:], 0o600))
	t.Setenv("BELAY_HOME", home)
	return home, requests
}

func replyCalling(tool, arguments string) string {
	quoted, _ := json.Marshal(arguments)
	const format = `{"tool_calls":[{"index":0,"id":"to-%s","type":"function","function":{"name":%[1]q,"arguments":%s}}]}`
	return fmt.Sprintf(format, tool, quoted)
}

// TestWriteFixture writes this belay's fixture, into $BELAY_FIXTURE if that is set, and checks it like a released one.
func TestWriteFixture(t *testing.T) {
	home, _ := fixtureHome(t,
		replyCalling("exchange_get", `{"id":2}`),
		replyCalling("exchange_replay", `{"id":2,"path":"/orders/2"}`),
		`{"content":"Alice can read order 2."}`)
	fixture := cmp.Or(os.Getenv("BELAY_FIXTURE"), t.TempDir())
	writeEngagement(t, fixture, &globalFlags{engagement: "acme", burp: startFixtureBurp(t), unsafe: true}, fixtureOwnSettings,
		func(w *workspace) { fillFixture(t.Context(), t, w) })
	burp := startDepot(t)
	writeEngagement(t, fixture, &globalFlags{engagement: workEngagement, burp: burp.URL(), unsafe: true}, "backend = 'rules'\n",
		func(w *workspace) { fillWorkEngagement(t.Context(), t, w, burp) })
	wantEveryTableFilled(t, fixture)

	settings, err := os.ReadFile("../../config/testdata/every-key.toml")
	must(t, err)
	path := filepath.Join(fixture, "every-key.toml")
	must(t, os.WriteFile(path, settings, 0o600))
	config.SealKeys(config.Paths{MasterKey: filepath.Join(home, "master.key")}, path)
	checkFixture(t, fixture)
}

// writeEngagement fills an engagement in BELAY_HOME, and copies it into the fixture.
func writeEngagement(t *testing.T, fixture string, f *globalFlags, settings string, fill func(*workspace)) {
	engagement := filepath.Join(os.Getenv("BELAY_HOME"), "engagements", f.engagement)
	must(t, os.MkdirAll(engagement, 0o700))
	must(t, os.WriteFile(filepath.Join(engagement, "config.toml"), []byte(settings), 0o600))
	useSmallPages(t, filepath.Join(engagement, "belay.db"))
	must(t, f.withWorkspace(t.Context(), readWrite, func(w *workspace) error {
		fill(w)
		return nil
	}))
	kept := filepath.Join(fixture, "engagements", f.engagement)
	must(t, os.CopyFS(kept, os.DirFS(engagement))) // which overwrites nothing
	for _, pattern := range []string{"*.lock", "*.pid", "locks"} {
		temporary, _ := filepath.Glob(filepath.Join(kept, pattern))
		for _, path := range temporary {
			must(t, os.RemoveAll(path))
		}
	}
}

// tablesLeftEmpty says why a fixture needs no row in some tables.
func tablesLeftEmpty() map[string]string {
	return map[string]string{
		"unlearned":        "it is a queue, which belay empties as it works",
		"unmended":         "only an upgrade fills it, which the oldest fixture tries",
		"proxied":          "it only tells which rows of a live Burp belay has already",
		"former_burp_rows": "it only tells which rows of a live Burp belay has already",
	}
}

// wantEveryTableFilled fails once a migration adds a kind of data that the fixture does not hold.
func wantEveryTableFilled(t *testing.T, fixture string) {
	filled := map[string]bool{}
	for _, engagement := range []string{"acme", workEngagement} {
		path := filepath.ToSlash(filepath.Join(fixture, "engagements", engagement, "belay.db"))
		db, err := driver.Open("file:" + path + "?immutable=1")
		must(t, err)
		var tables string
		must(t, db.QueryRow(`SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`).Scan(&tables))
		for table := range strings.FieldsSeq(tables) {
			var hasRows bool
			must(t, db.QueryRow(`SELECT EXISTS (SELECT 1 FROM `+table+`)`).Scan(&hasRows))
			filled[table] = filled[table] || hasRows
		}
		must(t, db.Close())
	}
	for table, hasRows := range filled {
		if !hasRows && tablesLeftEmpty()[table] == "" {
			t.Errorf("the fixture has nothing in the table %s", table)
		}
	}
}

// useSmallPages keeps the fixture small: a file that has a first page keeps that page's size.
func useSmallPages(t *testing.T, path string) {
	db, err := sqlite3.Open(path)
	must(t, err)
	must(t, db.Exec(`PRAGMA page_size = 1024; VACUUM`))
	must(t, db.Close())
}

func startFixtureBurp(t *testing.T) (url string) {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "two slings for bob")
	}))
	t.Cleanup(shop.Close)
	burp, err := standin.Start(standin.Options{Routes: map[string]string{"shop.example:80": shop.Listener.Addr().String()}})
	must(t, err)
	t.Cleanup(func() { _ = burp.Close() })
	return burp.URL()
}

// fillFixture does what a tester would on the screen.
func fillFixture(ctx context.Context, t *testing.T, w *workspace) {
	must(t, w.Store.Properties.Set(ctx, store.Salt, []byte("a made-up salt")))
	traffic := filepath.Join(t.TempDir(), "shop.har")
	must(t, os.WriteFile(traffic, []byte(fixtureHAR), 0o600))
	must(t, importFiles(ctx, w, []string{traffic}, func(importRecord) {}, func(string) {}))
	_, err := runLocalChecks(ctx, w.Store, store.Query{})
	must(t, err)
	ids, _, err := w.Store.Findings.Record(ctx, finding.Finding{
		Key: "orders", Title: "Orders are open to all", Severity: finding.High, Confidence: 90, CWE: 639, Source: finding.Tester,
		Target: httpmsg.Target{Host: "shop.example", Port: 80}, Path: "/orders/1",
		Observed: "Any user reads any order.", Steps: []string{"Change the id."}, Fix: "Check the owner.",
		Evidence: []finding.Evidence{{Exchange: 2, Part: finding.Response, Quote: "one rope"}},
	})
	must(t, err)
	must(t, w.Store.Findings.SetState(ctx, ids[0], finding.Confirmed))
	_, err = w.Users.Run(ctx, []string{"assign", "2", "buyer"})
	must(t, err)

	a, err := w.newAgent(ctx, agent.Options{})
	must(t, err)
	must(t, a.Backends.Use(ctx, "work", "big"))
	must(t, w.Vault.Hide(ctx, "project falcon"))
	_, err = (&config.SealedSecrets{Paths: w.Paths}).Update("serve-token",
		func(string, error) (string, error) { return "made up", nil })
	must(t, err)
	chat := a.Chats.Start()
	defer chat.Close()
	must(t, chat.SetProfile("auditor"))
	must(t, chat.Turn(ctx, "Who can read orders? @1", nil, approveAll))
	must(t, chat.Keep(ctx, "half a thought"))
	_, err = w.Store.Notes.Add(ctx, "Leave the till alone.")
	must(t, err)
	_, err = w.Store.Notes.AddByModel(ctx, httpmsg.Draft{Text: "Ids count up.", Provenance: "BALANCED"}, chat.ID())
	must(t, err)
	w.Vault.SetMode(privacy.Strict)
	must(t, w.Vault.KeepMode(ctx))
}
