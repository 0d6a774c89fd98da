package active

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

func subject(method, target string) Subject {
	return Subject{
		ID: 7, Request: request.Request{Method: method, Target: target}, Status: 200,
		LoggedIn: true, Others: []User{{"bob", "bob"}},
		Hidden: func(text string) bool { return strings.Contains(text, "[REDACTED") },
	}
}

func rawResponse(short string) []byte {
	head, body, _ := strings.Cut(short, "||")
	return []byte("HTTP/1.1 " + strings.ReplaceAll(head, "|", "\r\n") + "\r\n\r\n" + body)
}

func TestVerdicts(t *testing.T) {
	const (
		ok, page = "200 OK||", "200 OK|Content-Type: text/html||"
		mine     = ok + `{"id":5,"owner":"alice","ship_to":"4 Crag Lane"}`
		denied   = "403 No||staff only"
		broken   = "500 Oops||You have an error in your SQL syntax; check the manual"
		cors     = "200 OK|Access-Control-Allow-Credentials: true|Access-Control-Allow-Origin: "
	)
	type answers = map[string]string // by a probe's label; the others get the baseline's
	for name, c := range map[string]struct {
		check, baseline string
		answers         answers
		cwe             int
		note            string
	}{
		"an expired session": {"origin", "401 No||", nil, 0, "session has expired"},
		"a tag":              {"reflection", page, answers{"a marker in to": page + "<p><belay7p1>"}, 79, ""},
		"an escaped tag":     {"reflection", page, answers{"a marker in to": page + "&lt;belay7p1&gt;"}, 0, ""},
		"a tag in JSON":      {"reflection", ok, answers{"a marker in to": ok + `"<belay7p1>"`}, 0, ""},
		"a tag in a script": {
			"reflection", page, answers{"a marker in to": page + "<script>'<belay7p1>'</script>"}, 0, "inside a script",
		},
		"a broken query":       {"quote", ok, answers{"a quote in to": broken}, 89, ""},
		"an error on any text": {"quote", ok, answers{"a quote in to": broken, "two quotes in to": broken}, 209, ""},
		"a control that was limited": {
			"quote", ok, answers{"a quote in to": broken, "two quotes in to": "429 Slow||"}, 209, "was not judged",
		},
		"a baseline that was limited": {
			"quote", "429 Slow||", answers{"a quote in to": broken, "two quotes in to": ok}, 89, "captured response",
		},
		"an error all along": {"quote", broken, nil, 0, ""},
		"a trusted null":     {"origin", mine, answers{"the origin null": cors + "null||{}"}, 942, ""},
		"a wildcard":         {"origin", cors + "*||{}", nil, 0, ""},
		"a redirect abroad": {
			"redirect", ok, answers{"//belay-check.example/ in to": "302 Found|Location: //belay-check.example/"}, 601, "",
		},
		"an address passed on": {
			"redirect", ok, answers{"//belay-check.example/ in to": "302 Found|Location: /in?to=//belay-check.example/"}, 0, "",
		},
		"a path that gets in": {"forbidden", denied, answers{"a semicolon": page + "Staff"}, 863, ""},
		"a site that serves all": {
			"forbidden", denied, answers{"a semicolon": page + "Shop", "a semicolon, on a missing page": page + "Shop"}, 0, "",
		},
	} {
		s := subject("GET", "/orders/5?to=/a")
		if c.check == "forbidden" {
			s.Status = 403
		}
		probes, err := Plan(s, []string{c.check})
		if err != nil {
			t.Fatal(name, err)
		}
		var results []Result
		for i, p := range probes {
			raw := rawResponse(cmp.Or(c.answers[p.Label], c.baseline))
			results = append(results, Result{Purpose: p.Purpose, ID: int64(i + 10), Response: raw})
		}
		x := httpmsg.Exchange{Request: []byte("GET /orders/5 HTTP/1.1\r\n\r\n"), Response: rawResponse(fmt.Sprint(s.Status, " So"))}
		report, cwe := Judge(x, results), 0
		for _, f := range report.Findings {
			cwe += f.CWE
		}
		if cwe != c.cwe || !strings.Contains(strings.Join(report.Notes, "\n"), c.note) {
			t.Errorf("%s: %+v", name, report)
		}
		for sent := range results { // a plan can be stopped anywhere
			if early := Judge(x, results[:sent]); c.cwe == 0 && len(early.Findings) > 0 {
				t.Errorf("%s, stopped after %d: %+v", name, sent, early)
			}
		}
	}
}

func TestWhatMayChangeState(t *testing.T) {
	for line, want := range map[string]bool{
		"GET /orders/5": false, "HEAD /settings?address=1": false, "POST /search": true, "PURGE /": true,
		"GET /logout": true, "GET /cart/addItem?id=1": true, "GET /x?do=%64elete": true, "GET /x?_method=PUT": true,
		"GET /find?q=delete+me": false, "GET /find?q=a&do=delete": true,
	} {
		method, target, _ := strings.Cut(line, " ")
		if ChangesState(subject(method, target).Request) != want {
			t.Errorf("%s: not %v", line, want)
		}
	}
}

func TestWhatAPlanLeavesAlone(t *testing.T) {
	for _, c := range []struct{ method, target, check, want string }{
		{"DELETE", "/orders/5", "ids", "changes nothing"},
		{"GET", "/api/2/orders", "ids", "numeric id"},
		{"GET", "/?token=[REDACTED:a]", "quote", "needs a parameter"},
		{"GET", "/", "xss", "choose among anonymous"},
	} {
		if _, err := Plan(subject(c.method, c.target), []string{c.check}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestSummaryIsTheTextThatModelsAreGiven(t *testing.T) {
	const want = "anonymous, identity, ids (access control, IDOR), reflection (XSS), quote (SQL injection), origin (CORS), " +
		"redirect, forbidden (403 bypass)"
	if got := Summary().String(); !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEveryCheckIsCompleteAndInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/scanning.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range allChecks() {
		if c.requires == "" || c.plan == nil || c.judge == nil {
			t.Errorf("%s is incomplete", c.name)
		}
		if !strings.Contains(string(manual), "`"+c.name.String()+"`") {
			t.Errorf("docs/scanning.md does not describe %s", c.name)
		}
	}
}
