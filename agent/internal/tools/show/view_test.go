package show_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/tooltest"
	"belay/agent/internal/tools/visible"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/readable"
	"belay/internal/samples"
	"belay/internal/store"
	"belay/privacy"
)

type object = map[string]any

const htmlHead = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"

func rows(count int) (text string) {
	for i := range count {
		text += fmt.Sprintf("<p class=row>Row %d</p>\n", i)
	}
	return text
}

func TestAnOffsetReadsTheRawBytesThatAViewNames(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	id := b.Capture("a.example", "GET / HTTP/1.1\r\n\r\n",
		htmlHead+rows(100)+`<form action="/buy" class=x><input name=count></form>`)
	b.WantNotIn(b.Ends(events.OK, "exchange_get", object{"id": id}, "Row 99", "/buy"), "class=")
	var offset int
	_, err := fmt.Sscan(b.Find(`/buy @(\d+)`), &offset)
	b.Must(err)
	b.Ends(events.OK, "exchange_get", object{"id": id, "offset": offset}, "B\n"+`<form action="/buy" class=x>`)
	b.Ends(events.OK, "exchange_get", object{"id": id, "offset": 0, "length": 80}, htmlHead+"<p class=row>", "offset 80 reads on")
	b.WantNotIn(b.Ends(events.OK, "exchange_get", object{"id": id, "offset": 0, "part": "forms"}, "count"), "Row 9")
	if text := b.Ends(events.OK, "exchange_get", object{"id": id, "length": 600}); len(text) > 600 {
		t.Errorf("%d bytes", len(text))
	}
	b.RefusedUnasked("exchange_get", object{"id": id, "from": -1}, "0 or more")
}

func TestOnlyEarlierVisiblePagesTeachTheFrame(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t, func(s *config.Settings) {
		s.Scope = config.Scope{Include: []string{"a.example", "b.example"}, Exclude: []string{"b.example/hidden"}}
	})
	capture := func(host, path string) int64 {
		return b.Capture(host, "GET "+path+" HTTP/1.1\r\n\r\n",
			htmlHead+"<title>"+path+"</title><nav><a href=/help>Get help</a></nav><main>"+
				strings.ReplaceAll(rows(60), "Row", path)+"</main>")
	}
	first := capture("a.example", "/one")
	for _, path := range []string{"/two", "/three"} {
		capture("a.example", path)
		capture("b.example", "/hidden"+path)
	}
	b.WantNotIn(b.Ends(events.OK, "exchange_get", object{"id": capture("a.example", "/four")}, "part=frame"), "Get help")
	b.Ends(events.OK, "exchange_get", object{"id": first}, "Get help")
	b.Ends(events.OK, "exchange_get", object{"id": capture("b.example", "/four")}, "Get help")
}

func TestASocketsMessagesAreRedactedAndStayWithTheirHandshake(t *testing.T) {
	t.Parallel()
	b := tooltest.Offline(t)
	token := tooltest.StrongToken("socket")
	var ids []int64
	for _, room := range []string{"kitchen", "garden"} {
		id := b.Capture("a.example", "GET /"+room+" HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "HTTP/1.1 101 Switching Protocols\r\n\r\n")
		b.Ends(events.OK, "exchange_get", object{"id": id}, "no messages are stored")
		_, err := b.Store.Sockets.NewImporter().Add(t.Context(), []httpmsg.SocketMessage{
			{Exchange: id, Direction: httpmsg.ToServer, Payload: fmt.Appendf(nil, `{"join":%q,"token":%q}`, room, token)},
			{Exchange: id, Direction: httpmsg.ToClient, Payload: []byte("welcome " + token)},
		})
		b.Must(err)
		ids = append(ids, id)
	}
	text := b.Ends(events.OK, "exchange_get", object{"id": ids[0]},
		`[0] client: {"join":"kitchen","token":"[REDACTED:`, "[1] server: welcome [REDACTED:")
	b.WantNotIn(text, token, "garden")
	b.Ends(events.OK, "exchange_get", object{"id": ids[1], "path": "[0].join"}, `"garden"`)
}

func TestAReplayShowsTheMarkupAroundItsMarker(t *testing.T) {
	t.Parallel()
	b := tooltest.Site(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		value := r.FormValue("a")
		_, _ = fmt.Fprintf(w, "<title>Find</title>%s<input value=\"%s\">\n<h1>%s</h1>", rows(2000), value, html.EscapeString(value))
	})
	_, text := b.Sends("exchange_replay", object{"id": 1, "query": object{"a": `"><i>zebra`},
		"headers": object{"Authorization": "Bearer " + strings.Repeat("made-up", 20)}})
	b.WantMatch(text, `\noffset=\d+: <input value=""><i>zebra">\noffset=\d+: <h1>&#34;&gt;&lt;i&gt;zebra</h1>$`)
	b.Ends(events.OK, "exchange_get", `{"id":2,"offset":`+b.Find(`offset=(\d+): <input`)+`}`, "belay)\n<input value=")
	_, text = b.Sends("exchange_replay", object{"id": 1, "query": object{"a": "{{value}}"}, "values": []string{"7", "<u>zebra"}})
	b.WantMatch(text, `"7" \| Find\n`, `comes back at offset=\d+: <input value="<u>zebra">`)
}

// realCaptures runs a test on each capture of a real application.
func realCaptures(t *testing.T, pattern string, test func(*tooltest.Bench, show.Viewer)) {
	files, _ := filepath.Glob(filepath.Join(samples.Path(t, "real"), pattern+".har.xz"))
	if len(files) == 0 {
		t.Fatalf("no capture matches %s", pattern)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			b := tooltest.Offline(t)
			har := samples.Capture(t, strings.TrimSuffix(filepath.Base(file), ".har.xz"))
			_, err := ingest.Import(t.Context(), b.Store, bytes.NewReader(har), func(string) {})
			b.Must(err)
			test(b, show.Viewer{Store: b.Store, Visible: visible.NewTraffic(b.Store, b.Engagement.Scope, true).All})
		})
	}
}

func TestGiteasIssuePageAndItsAPIAreReadInLittleRoom(t *testing.T) {
	t.Parallel()
	realCaptures(t, "gitea", func(b *tooltest.Bench, _ show.Viewer) {
		idOf := func(path string) int64 {
			for s, err := range b.Store.Exchanges.Summaries(b.Context(), store.Range{}) {
				b.Must(err)
				if s.Path == path {
					return s.ID
				}
			}
			return 0
		}
		b.Attach(idOf("/alice/payroll/issues/1"))
		attached, _, _ := strings.Cut(b.Last(), "<legend>")
		for _, text := range []string{attached, b.Ends(events.OK, "exchange_get", object{"id": idOf("/alice/payroll/issues/1")})} {
			if forms := regexp.MustCompile(`(?m)^\d+\. (GET|POST) `).FindAllString(text, -1); len(forms) != 16 || len(text) > 10_000 {
				b.Errorf("%d forms in %d bytes:\n%s", len(forms), len(text), text)
			}
		}
		api := idOf("/swagger.v1.json")
		b.Ends(events.OK, "exchange_get", object{"id": api}, `"basePath": "/api/v1"`, "path=paths[")
		b.Ends(events.OK, "exchange_get", object{"id": api, "path": "paths.token"}, `"/users/{username}/tokens"`)
		b.Ends(events.OK, "exchange_get", object{"id": api, "path": "paths./users/{username}/tokens.post"}, "Create an access token")
	})
}

// A view parts values from the names by which the rules know them. The result is saved under the loosest settings here.
func TestASavedViewHidesWhatTheExchangeWouldUnderTighterSettings(t *testing.T) {
	t.Parallel()
	realCaptures(t, "*", func(b *tooltest.Bench, viewer show.Viewer) {
		options := b.Engagement.Options
		options.Settings.Privacy.Personal = "keep"
		loose, err := engagement.On(b.Store, options).Vault.Redactor(b.Context())
		b.Must(err)
		tight := b.Redactor().In(privacy.Strict)
		seen := map[string]bool{}
		for s, err := range b.Store.Exchanges.Summaries(b.Context(), store.Range{}) {
			b.Must(err)
			if seen[s.Method+s.Path] || s.Size > 120<<10 {
				continue
			}
			seen[s.Method+s.Path] = true
			x, err := show.Load(b.Context(), b.Store, s.ID, tight)
			b.Must(err)
			whole := x.Whole()
			for _, o := range []readable.Options{{}, {Path: "*.*"}} {
				saved, err := viewer.View(s.ID, o).Marshal(b.Context(), loose.In(privacy.Off))
				b.Must(err)
				text, err := tight.UnmarshalResult(saved, privacy.ModelText{})
				b.Must(err)
				for _, hidden := range whole.Hidden() {
					const shortest = 5 // which could be there by chance
					value := hidden.Spelling
					if len(value) > shortest && strings.Contains(text.String(), value) && !strings.Contains(whole.String(), value) {
						b.Errorf("the saved view %+v of %s shows %s %q", o, s.Path, hidden.Kind.Noun(), value)
					}
				}
			}
		}
	})
}
