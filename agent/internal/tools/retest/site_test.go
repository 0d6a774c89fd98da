package retest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/agent/internal/checks"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/internal/store"
)

// A site is a small application whose flaws all go when it is mended. Like many, it answers 404 to whoever may not see a thing.
type site struct {
	*tooltest.Bench
	mu       sync.Mutex
	isMended func(path string) bool
	failWith int               // if set, the status of every answer but that of /me
	outage   int               // if set, the status of one page that stands in for all
	sessions map[string]string // the user of each cookie
	newest   map[string]string // the cookie of each user
	served   int
}

func newSite(t *testing.T) *site {
	s := &site{sessions: map[string]string{}, newest: map[string]string{}, isMended: func(string) bool { return false }}
	s.Bench = tooltest.Site(t, s.serve)
	s.logIn("alice")
	s.logIn("bob")
	return s
}

func (s *site) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *site) mend() { s.change(func() { s.isMended = func(string) bool { return true } }) }

func (s *site) endSession(user string) { s.change(func() { delete(s.sessions, s.newest[user]) }) }

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.served++
	var user string
	if cookie, err := r.Cookie("sid"); err == nil {
		user = s.sessions[cookie.Value]
	}
	mended := s.isMended(r.URL.Path)
	w.Header().Set("Content-Type", "application/json")
	switch path := r.URL.Path; {
	case s.outage != 0:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(s.outage)
		_, _ = fmt.Fprint(w, "<html><h1>Not now</h1>Come back soon</html>")
	case path == "/go":
		w.Header().Set("Location", map[bool]string{true: "/me", false: r.FormValue("next")}[mended])
		w.WriteHeader(http.StatusFound)
	case path == "/account" && user != "":
		if mended {
			http.Error(w, "Staff only", http.StatusForbidden)
			return
		}
		_, _ = fmt.Fprintf(w, `{"for":%q}`, user)
	case path == "/staff.csv" && !mended:
		w.Header().Set("Content-Type", "text/csv")
		_, _ = fmt.Fprint(w, "name,mail\nalice,alice.person@mail.example\n")
	case path == "/.env" && !mended:
		w.Header().Set("Content-Type", "text/plain")
		_, _ = fmt.Fprint(w, "APP_ENV=production\nDB_PASSWORD="+seeded.Token("database"))
	case s.failWith != 0 && path != "/me":
		w.WriteHeader(s.failWith)
	case path == "/login":
		cookie := seeded.Token(fmt.Sprint("session", s.served))
		s.sessions[cookie], s.newest[r.FormValue("user")] = r.FormValue("user"), cookie
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: cookie, Path: "/", HttpOnly: mended})
		http.Redirect(w, r, "/", http.StatusFound)
	case path == "/.git/HEAD" && !mended:
		_, _ = fmt.Fprint(w, "ref: refs/heads/main")
	case strings.HasPrefix(path, "/cards/") && (user == "alice" || !mended):
		_, _ = fmt.Fprint(w, `{"nr":1,"of":"alice","mail":"alice.person@mail.example"}`)
	case path == "/about" || path == "/offer" && !mended:
		w.Header().Set("Content-Type", "text/html")
		if mended {
			w.Header().Set("X-Content-Type-Options", "nosniff")
		}
		_, _ = fmt.Fprint(w, "<!doctype html><h1>About us</h1>")
	case user == "":
		http.NotFound(w, r)
	case path == "/me":
		_, _ = fmt.Fprintf(w, `{"name":%q,"theme":"dark"}`, user)
	case strings.HasPrefix(path, "/notes/") && (user == "alice" || !mended):
		_, _ = fmt.Fprintf(w, `{"of":"alice","text":"Plans for the merger, in %s","seen":"visit %d"}`, path, s.served)
	case path == "/search":
		word := r.FormValue("q")
		if mended {
			word = strings.ReplaceAll(word, "<", "&lt;")
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, "<!doctype html><title>Search</title><h1>Search the notes</h1><p>Nothing was found for<p>%s", word)
	case path == "/report" && !mended:
		http.Error(w, fmt.Sprintf("at sum (/app/report.js:%d:3)", s.served), http.StatusInternalServerError)
	case path == "/report":
		http.Error(w, "That is no year", http.StatusBadRequest)
	default:
		http.NotFound(w, r)
	}
}

// browse stores an exchange of a user's browser, and returns its id. A form follows the request line after a "|".
func (s *site) browse(user, line string) int64 {
	line, form, _ := strings.Cut(line, "|")
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(form))
	request.Host = s.Demo.Target.Authority()
	if user != "" {
		request.Header.Set("Cookie", "sid="+s.newest[user])
	}
	if form != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Content-Length", fmt.Sprint(len(form)))
	}
	sent, err := httputil.DumpRequest(request, true)
	s.Must(err)
	recorder := httptest.NewRecorder()
	s.serve(recorder, request)
	received, err := httputil.DumpResponse(recorder.Result(), true)
	s.Must(err)
	return s.Add(httpmsg.Exchange{
		Time: time.Now(), Target: s.Demo.Target, Source: httpmsg.FromHAR, Request: sent, Response: received,
	})
}

func (s *site) logIn(user string) {
	s.browse("", "POST /login|user="+user+"&password="+seeded.Token(user))
	s.browse(user, "GET /me")
}

// found runs the local checks, and returns the id of the only finding with a title.
func (s *site) found(title string) (id int64) {
	s.Helper()
	_, err := checks.Run(s.Context(), s.Store, store.Query{}, func(checks.Progress) {})
	s.Must(err)
	for _, f := range s.Findings() {
		if f.Title == title && id != 0 {
			s.Fatalf("%q was found twice", title)
		} else if f.Title == title {
			id = f.ID
		}
	}
	if id == 0 {
		s.Fatalf("%q is not among %+v", title, s.Findings())
	}
	return id
}

// claim records a finding of the tester's that quotes a response.
func (s *site) claim(exchange int64, quote string) int64 {
	s.Record(finding.Finding{
		Key: "claim", Title: "A claim", Target: s.Demo.Target, Source: finding.Tester,
		Evidence: []finding.Evidence{{Exchange: exchange, Part: finding.Response, Quote: quote}},
	})
	return s.found("A claim")
}
