package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/access"
	"belay/internal/demo/standin"
	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/store"
)

// workEngagement is a fixture's second engagement, from 0.2.0 on. It holds a tester's work: users, tests, write-ups and marks.
const workEngagement = "depot"

var depot = httpmsg.Target{Host: "depot.example", Port: 80}

func depotCookie(user string) string { return "sid=" + strings.Repeat("madeup"+user+"1", 2) }

// longNews is long enough for Burp to cut it, and for the store to keep it apart, compressed.
func longNews() string { return strings.Repeat("All parcels are on time. ", 400) }

// serveDepot answers any user with any parcel, which is its flaw.
func serveDepot(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	owner := map[string]string{"/parcels/1": "alice", "/parcels/2": "bob", "/labels/1": "alice"}[r.URL.Path]
	switch {
	case r.Method == http.MethodPost:
		w.Header().Set("Set-Cookie", depotCookie(r.FormValue("user")))
		_, _ = fmt.Fprintf(w, `{"news":%q}`, longNews())
	case r.Header.Get("Cookie") == "" || owner == "":
		w.WriteHeader(http.StatusForbidden)
	default:
		_, _ = fmt.Fprintf(w, `{"owner":%q,"email":"%[1]s@depot.example","contents":"ropes for %[1]s at %s"}`, owner, r.URL.Path[1:4])
	}
}

// startDepot returns a stand-in Burp through which alice and bob have browsed the depot, as #1 to #6.
func startDepot(t *testing.T) *standin.Burp {
	site := httptest.NewServer(http.HandlerFunc(serveDepot))
	t.Cleanup(site.Close)
	burp, err := standin.Start(standin.Options{Routes: map[string]string{"depot.example:80": site.Listener.Addr().String()}})
	must(t, err)
	t.Cleanup(func() { _ = burp.Close() })
	browse := func(line, rest string) (request, response []byte) {
		request = []byte(line + " HTTP/1.1\r\nHost: depot.example\r\n" + rest)
		response, err := burp.Browse(depot, request)
		must(t, err)
		return request, response
	}
	for i, user := range []string{"alice", "bob"} {
		form := "user=" + user + "&password=made+up+by+" + user
		const headers = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n"
		browse("POST /login", fmt.Sprintf(headers, len(form))+form)
		browse(fmt.Sprint("GET /parcels/", i+1), "Cookie: "+depotCookie(user)+"\r\n\r\n")
	}
	request, response := browse("GET /labels/1", "Cookie: "+depotCookie("alice")+"\r\n\r\n")
	burp.Organize(request, response, "look again")
	burp.AddIssue(httpmsg.Issue{Name: "Label in clear", Severity: "LOW", Confidence: "FIRM", Target: depot, Path: "/labels/1"},
		request, response)
	request, response = browse("GET /mistake", "\r\n")
	burp.AddIssue(httpmsg.Issue{Name: "To be forgotten", Severity: "LOW", Confidence: "FIRM", Target: depot, Path: "/mistake"},
		request, response)
	return burp
}

// depotHAR has a WebSocket and a long page, which become #7 and #8.
const depotHAR = `{"log":{"entries":[{"startedDateTime":"2026-01-02T03:04:05Z",
"request":{"method":"GET","url":"ws://depot.example/live"},"response":{"status":101},
"_webSocketMessages":[{"type":"send","opcode":1,"data":"where is my parcel"}]},
{"startedDateTime":"2026-01-02T03:04:06Z","request":{"method":"GET","url":"http://depot.example/news"},
"response":{"status":200,"content":{"mimeType":"text/plain","text":%q}}}]}}`

// fillWorkEngagement does what a tester would, from the first sync to the report's cover.
func fillWorkEngagement(ctx context.Context, t *testing.T, w *workspace, burp *standin.Burp) {
	_, err := syncBurp(ctx, w, false)
	must(t, err)
	for _, export := range [][]byte{burp.SaveItems(depot), fmt.Appendf(nil, depotHAR, longNews())} {
		path := filepath.Join(t.TempDir(), "export")
		must(t, os.WriteFile(path, export, 0o600))
		must(t, w.ImportFile(ctx, path).Err)
	}
	must(t, w.Store.WatchedFiles.Set(ctx, "exports/more.har", store.FileVersion{Size: 200, Modified: 1}))
	_, err = agent.Forget(ctx, w.Store, []int64{6})
	must(t, err)
	_, err = w.AddToScope(ctx, "http://depot.example")
	must(t, err)
	_, err = w.ExcludeFromScope(ctx, "http://depot.example/till")
	must(t, err)
	must(t, w.Rate.Choose(ctx, 50))
	for _, correction := range []string{"role alice clerk", "name bob robert"} {
		_, err = w.Users.Run(ctx, strings.Fields(correction))
		must(t, err)
	}
	_, err = runLocalChecks(ctx, w.Store, store.Query{})
	must(t, err)

	must(t, w.Store.Exchanges.Annotate(ctx, []int64{2}, httpmsg.Draft{Text: "a small id", Provenance: "BALANCED"}))
	must(t, w.Store.ModelScans.Add(ctx, []store.ModelScan{{Exchange: 4}}))
	recordFoldedFindings(ctx, t, w.Store)
	writeUpTheDepot(ctx, t, w, testTheDepot(ctx, t, w))
	must(t, w.Store.Visits.NoteEnd(ctx, time.Unix(1_800_000_000, 0)))
}

// recordFoldedFindings records two findings that turn out to be one.
func recordFoldedFindings(ctx context.Context, t *testing.T, st *store.Store) {
	for id, path := range map[int64]string{2: "/parcels/1", 4: "/parcels/2"} {
		_, _, err := st.Findings.Record(ctx, finding.Finding{
			Key: finding.KeyOf("weight", depot, path), Title: "Weight not given", Severity: finding.Low, Source: finding.Check,
			Target: depot, Path: path, Evidence: []finding.Evidence{{Exchange: id, Part: finding.Response}},
		})
		must(t, err)
	}
	must(t, st.Findings.Fold(ctx, func(_ httpmsg.Target, path string) string { return endpoint.Template(path) }))
}

// writeUpTheDepot writes a finding and the report's cover, and marks the login as done.
func writeUpTheDepot(ctx context.Context, t *testing.T, w *workspace, flaw int64) {
	document, err := w.WriteUp(ctx, flaw)
	must(t, err)
	must(t, w.SaveWriteUp(ctx, flaw, strings.NewReplacer(
		"# Another user's record can be read", "# Parcels are open to all",
		"- cvss: ", "- cvss: CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N", "## Impact\n\n", "## Impact\n\nRivals see *every* parcel. ",
	).Replace(document)))
	must(t, w.Store.Findings.SetCover(ctx, store.Cover{Title: "The depot's test", Summary: "One grave flaw."}))
	endpoints, err := sitemap.Load(ctx, w.Store)
	must(t, err)
	login, _ := endpoints.EntryOf(1)
	must(t, sitemap.MarkDone(ctx, w.Store, true, endpoints.Entries[login]))
}

// testTheDepot runs an access test, a check and two retests, and accepts one access. It returns the finding on the parcels.
func testTheDepot(ctx context.Context, t *testing.T, w *workspace) (flaw int64) {
	a, err := w.newAgent(ctx, agent.Options{})
	must(t, err)
	chat := a.Chats.Start()
	defer chat.Close()
	must(t, chat.Access(ctx, "", approveAll))
	cells, err := w.Store.Access.Cells(ctx)
	must(t, err)
	exposedAt := func(path string) access.Cell {
		i := slices.IndexFunc(cells, func(c access.Cell) bool { return c.Path == path && c.Verdict == access.Exposed })
		if i < 0 {
			t.Fatalf("%s is not exposed: %+v", path, cells)
		}
		return cells[i]
	}
	must(t, w.Store.Access.Expect(ctx, exposedAt("/labels/1"), true))
	flaw = exposedAt("/parcels/1").Finding
	must(t, chat.Check(ctx, 2, []string{"anonymous"}, approveAll))
	must(t, chat.Retest(ctx, flaw, nil, approveAll))
	must(t, chat.RecordRetest(ctx, flaw, true, approveAll))
	return flaw
}

func approveAll(event events.Event) {
	if card, asks := event.(*events.Card); asks {
		card.Decide(events.Approve)
	}
}

// checkWorkEngagement reads back all that fillWorkEngagement has stored.
func checkWorkEngagement(t *testing.T, home string) {
	for command, parts := range map[string][]string{
		"users --json":                {`"name":"alice","role":"clerk"`, `"name":"robert"`},
		"history --json ~user robert": {`"id":3,`, `"id":4,`, `"source":"belay"`},
		"access --json": {
			`/parcels/1","owner":"alice","as":"robert","verdict":"exposed"`, `"as":"none","verdict":"denied"`,
			`/labels/1","owner":"alice","as":"robert","verdict":"shared"`, `"expected":true`,
		},
		"endpoints --json ~u /parcels": {`/parcels/{id}"`, `"tested":["access","anonymous"]`, `"done":false`},
		"endpoints --json ~u /login":   {`/login"`, `"done":true`},
		"findings --json": {
			`"title":"Parcels are open to all"`, `"impact":"Rivals see *every* parcel.`, `CVSS:3.1/AV:N/`, `"edited":true`,
			`"retests":[`, `"fixed":false`, `"fixed":true`, `"by_tester":true`, `"title":"Label in clear"`, `"source":"burp"`,
			`"title":"Weight not given"`, `"count":2`,
		},
		"show 3 --json": {"user=bob", "All parcels", "partial response"},
		"show 8":        {"GET /news", longNews()},
		"findings":      {"# The depot's test", "One grave flaw.", "In scope", "http://depot.example", "http://depot.example/till"},
	} {
		wantInOrder(t, command, string(belay(t, home, append(strings.Fields(command), "--engagement", workEngagement)...)), parts...)
	}
	must(t, (&globalFlags{engagement: workEngagement}).withWorkspace(t.Context(), readWrite, func(w *workspace) error {
		checkWorkStore(t.Context(), t, w)
		return nil
	}))
}

// checkWorkStore reads what no command prints.
func checkWorkStore(ctx context.Context, t *testing.T, w *workspace) {
	must(t, w.Store.Check(ctx))
	must(t, w.Rate.Load(ctx))
	inbox, err := w.Store.Inbox.Newest(ctx)
	must(t, err)
	watched, err := w.Store.WatchedFiles.All(ctx)
	must(t, err)
	message, err := w.Store.Sockets.Payload(ctx, 1)
	must(t, err)
	annotated, err := w.Store.Exchanges.Get(ctx, 2)
	must(t, err)
	scanned, err := w.Store.ModelScans.Scanned(ctx)
	must(t, err)
	visit, err := w.Store.Visits.Last(ctx)
	must(t, err)
	_, forgotten := w.Store.Exchanges.Get(ctx, 6)
	for what, pair := range map[string][2]any{
		"the rate":               {w.Rate.PerSecond(), 50},
		"the inbox":              {inbox.Note, "look again"},
		"the watched files":      {watched, "map[exports/more.har:{200 1}]"},
		"the WebSocket message":  {string(message), "where is my parcel"},
		"the annotation":         {annotated.Annotation.Text, "a small id"},
		"the last visit":         {visit.Ended.Unix(), 1_800_000_000},
		"the model scan":         {scanned, []int{4}},
		"the forgotten exchange": {errors.Is(forgotten, store.ErrNotFound), true},
	} {
		if fmt.Sprint(pair[0]) != fmt.Sprint(pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
	a, err := w.newAgent(ctx, agent.Options{})
	must(t, err)
	id, err := w.Store.Chats.Last(ctx)
	must(t, err)
	chat, _, err := a.Chats.Open(ctx, id)
	must(t, err)
	defer chat.Close()
	past, err := chat.Past(ctx)
	must(t, err)
	wantInOrder(t, "the chat", fmt.Sprintf("%+v", past), "access_test", "active_check", "finding_retest")
}
