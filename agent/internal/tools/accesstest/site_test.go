package accesstest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// A site is a small application in which /notes/ID lacks its check of the owner, and /bills/ID has it.
// Odd ids are alice's, and even ones bob's.
type site struct {
	*tooltest.Bench
	mu       sync.Mutex
	sessions map[string]string // the user of each cookie
	newest   map[string]string // the cookie of each user
	logins   int
	refusal  int // the status for a request with no login
	served   []string
}

func newSite(t testing.TB) *site {
	s := &site{sessions: map[string]string{}, newest: map[string]string{}, refusal: http.StatusUnauthorized}
	s.Bench = tooltest.Site(t, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.served = append(s.served, fmt.Sprintf("%s %s as %q", r.Method, r.URL, s.userOf(r)))
		s.serve(w, r)
	})
	s.logIn("alice")
	s.logIn("bob")
	return s
}

func (s *site) userOf(r *http.Request) string {
	if cookie, err := r.Cookie("sid"); err == nil {
		return s.sessions[cookie.Value]
	}
	return ""
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	user := s.userOf(r)
	var id int
	kind, number, _ := strings.Cut(r.URL.Path[1:], "/")
	_, _ = fmt.Sscan(number, &id)
	owner := []string{"bob", "alice"}[id%2]
	w.Header().Set("Content-Type", "application/json")
	switch {
	case kind == "login":
		s.logins++
		cookie := seeded.Token(fmt.Sprint("session", s.logins))
		s.sessions[cookie], s.newest[r.FormValue("user")] = r.FormValue("user"), cookie
		w.Header().Set("Set-Cookie", "sid="+cookie+"; Path=/")
		http.Redirect(w, r, "/", http.StatusFound)
	case kind == "slips" && user != owner: // it refuses, and forgets to stop
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `{"nr":%d,"of":%q,"text":"Entry %[1]d of the %[3]s"}`, id, owner, kind)
	case user == "" && kind != "cards":
		http.Error(w, `{"e":"who are you"}`, s.refusal)
	case kind == "files":
		http.Redirect(w, r, "/blobs/"+number+"?signature="+seeded.Token(fmt.Sprint(len(s.served))), http.StatusFound)
	case kind == "done":
		http.Redirect(w, r, "/", http.StatusFound)
	case kind == "tickets":
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprint(w, "<title>Add five seats</title>")
	case kind == "bills" && user != owner:
		http.Error(w, `{"e":"not yours"}`, http.StatusForbidden)
	case kind == "cards":
		_, _ = fmt.Fprintf(w, `{"nr":%d,"of":%q,"mail":"%[2]s.person@mail.example"}`, id, owner)
	default:
		_, _ = fmt.Fprintf(w, `{"nr":%d,"of":%q,"text":"Entry %[1]d of the %[3]s"}`, id, owner, kind)
	}
}

// browse stores an exchange of a user's browser. A body follows the request line after a "|".
func (s *site) browse(user, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line, body, _ := strings.Cut(line, "|")
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(body))
	head := line + " HTTP/1.1\r\nHost: " + s.Demo.Target.Authority() + "\r\n"
	if cookie := s.newest[user]; cookie != "" {
		request.Header.Set("Cookie", "sid="+cookie)
		head += "Cookie: sid=" + cookie + "\r\n"
	}
	if body != "" {
		mediaType := map[bool]string{true: "application/json", false: "application/x-www-form-urlencoded"}[body[0] == '{']
		request.Header.Set("Content-Type", mediaType)
		head += fmt.Sprintf("Content-Type: %s\r\nContent-Length: %d\r\n", mediaType, len(body))
	}
	recorder := httptest.NewRecorder()
	s.serve(recorder, request)
	var response strings.Builder
	fmt.Fprintf(&response, "HTTP/1.1 %d X\r\n", recorder.Code)
	s.Must(recorder.Header().Write(&response))
	s.Add(httpmsg.Exchange{
		Time: time.Now(), Target: s.Demo.Target, Source: httpmsg.FromHAR,
		Request: []byte(head + "\r\n" + body), Response: []byte(response.String() + "\r\n" + recorder.Body.String()),
	})
}

func (s *site) logIn(user string) {
	s.browse("", "POST /login|user="+user+"&password="+seeded.Token(user))
}

// get has the owner of each path read it.
func (s *site) get(paths ...string) {
	for _, path := range paths {
		s.browse([]string{"bob", "alice"}[path[len(path)-1]%2], "GET "+path)
	}
}

// endSessions has the application forget a user's cookies, as after a night.
func (s *site) endSessions(user string) { delete(s.sessions, s.newest[user]) }

func (s *site) cells() []access.Cell {
	cells, err := s.Store.Access.Cells(s.Context())
	s.Must(err)
	return cells
}

// grid returns a line for each cell, such as "/notes/1 bob exposed".
func (s *site) grid() string {
	var lines strings.Builder
	for _, c := range s.cells() {
		fmt.Fprintln(&lines, c.Path, c.As, c.Verdict)
	}
	return lines.String()
}
