package active

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"

	"belay/agent/internal/request"
	"belay/internal/endpoint"
)

// The checks are tried on whole sites in package activecheck. These tests have the answers that such a site cannot easily give.

func subject(method, target string, status int) Subject {
	s := Subject{
		ID: 7, Request: request.Request{Method: method, Target: target, Version: "HTTP/1.1"}, Template: endpoint.Template(target),
		Response: rawResponse(fmt.Sprint(status, " So")), Login: Login{LoggedIn: true, ByCookie: true}, Others: []User{{"bob", "bob"}},
	}
	s.Facts.Template = s.Template
	return s
}

func rawResponse(short string) []byte {
	head, body, _ := strings.Cut(short, "||")
	return []byte("HTTP/1.1 " + strings.ReplaceAll(head, "|", "\r\n") + "\r\n\r\n" + body)
}

// play answers at most so many probes by their labels, and the others as the baseline.
func play(p *Plan, most int, baseline string, answers map[string]string) (report Report, sent int) {
	run := p.Begin()
	for i, probe := range p.Probes {
		if sent < most && run.Wants(i) {
			sent++
			run.Answer(i, int64(10+sent), rawResponse(cmp.Or(answers[probe.Label], answers[p.Probes[probe.First].Label], baseline)))
		}
	}
	return run.Report(), sent
}

func TestVerdicts(t *testing.T) {
	const (
		ok, page = "200 OK||", "200 OK|Content-Type: text/html||"
		mine     = ok + `{"id":5,"owner":"alice","ship_to":"4 Crag Lane"}`
		denied   = "403 No||staff only"
		broken   = "500 Oops||You have an error in your SQL syntax; check the manual"
		cors     = "200 OK|Access-Control-Allow-Credentials: true|Access-Control-Allow-Origin: "
		one, two = "' added to the parameter to", "'' added to the parameter to"
		abroad   = "//belay-check.example/ in the parameter to"
	)
	type answers = map[string]string
	anyText := answers{}
	for _, pair := range append(stringPairs(false), pair{"'", "''"}) {
		anyText[pair.good+" added to the parameter to"], anyText[pair.bad+" added to the parameter to"] = broken, broken
	}
	twinsFail := answers{}
	for label := range anyText {
		if label != two {
			twinsFail[label] = broken
		}
	}
	for name, c := range map[string]struct {
		check, baseline string
		answers         answers
		cwe             int
		note            string
	}{
		"an expired session":            {"origin", "401 No||", nil, 0, "session has expired"},
		"a query of an unknown dialect": {"quote", ok, twinsFail, 89, ""},
		"an error on any text":          {"quote", ok, anyText, 209, ""},
		"an error that does not repeat": {"quote", ok, answers{one: broken, one + ", again": ok}, 0, "different statuses"},
		"a control that was limited":    {"quote", ok, answers{one: broken, two: "429 Slow||"}, 209, "was not judged"},
		"an error all along":            {"quote", broken, nil, 0, "got 500 where"},
		"a trusted null":                {"origin", mine, answers{"the origin null": cors + "null||{}"}, 942, ""},
		"a baseline that was limited": {
			"origin", "429 Slow||", answers{"the origin null": cors + "null||{}"}, 942, "captured response",
		},
		"a wildcard":        {"origin", cors + "*||{}", nil, 0, ""},
		"a redirect abroad": {"redirect", ok, answers{abroad: "302 Found|Location: //belay-check.example/"}, 601, ""},
		"a redirect that comes once": {
			"redirect", ok, answers{abroad: "302 Found|Location: //belay-check.example/", abroad + ", again": ok}, 0, "",
		},
		"an address passed on": {"redirect", ok, answers{abroad: "302 Found|Location: /in?to=//belay-check.example/"}, 0, ""},
		"a path that gets in":  {"forbidden", denied, answers{"a semicolon": page + "Staff"}, 863, ""},
		"a site that serves all": {
			"forbidden", denied, answers{"a semicolon": page + "Shop", "a semicolon, on a missing page": page + "Shop"}, 0, "",
		},
	} {
		status := 200
		if c.check == "forbidden" {
			status = 403
		}
		plan, err := NewPlan(subject("GET", "/orders/5?to=/a", status), Choice{Checks: []string{c.check}})
		if err != nil {
			t.Fatal(name, err)
		}
		report, all := play(plan, len(plan.Probes), c.baseline, c.answers)
		cwe := 0
		for _, f := range report.Findings {
			cwe += f.CWE
		}
		if cwe != c.cwe || !strings.Contains(strings.Join(report.Notes, "\n"), c.note) {
			t.Errorf("%s: %+v", name, report)
		}
		for sent := range all { // a plan can be stopped anywhere
			early, _ := play(plan, sent, c.baseline, c.answers)
			if c.cwe == 0 && len(early.Findings) > 0 || len(early.Findings) == 0 && len(early.Ran) > 0 {
				t.Errorf("%s, stopped after %d: %+v", name, sent, early)
			}
		}
	}
}

func TestFindingNothingIsShownByTheProbeThatTriedForTheFault(t *testing.T) {
	plan, _ := NewPlan(subject("GET", "/?to=a", 200), Choice{Checks: []string{"quote"}, Inputs: []string{"to"}})
	report, _ := play(plan, len(plan.Probes), "200 OK||", nil)
	const baselinesAndNeutral = 3
	if len(report.Cleared) != 1 || report.Cleared[0].Exchange != report.Telling || report.Telling != 11+baselinesAndNeutral {
		t.Errorf("%+v", report)
	}
}

func TestANameThatIsMadeUpForEachResponseMakesNoDifference(t *testing.T) {
	with := func(name string) traits {
		return traitsOf(readResponse(1, rawResponse(`200 OK||<form action="/search" name="form-`+name+`">Find`)))
	}
	if !maps.Equal(with("02442389"), with("f686bc5e")) {
		t.Error(with("02442389"), with("f686bc5e"))
	}
}

func TestCORSIsLowWhereAnotherSiteCannotMakeTheRequest(t *testing.T) {
	const trusting = "200 OK|Access-Control-Allow-Credentials: true|Access-Control-Allow-Origin: null||{}"
	byToken, withNonce := subject("GET", "/me", 200), subject("GET", "/me", 200)
	byToken.ByCookie, withNonce.Request.Headers = false, []string{"X-WP-Nonce: 1"}
	for i, s := range []Subject{subject("GET", "/me", 200), byToken, withNonce} {
		plan, _ := NewPlan(s, Choice{Checks: []string{"origin"}})
		report, _ := play(plan, len(plan.Probes), "200 OK||{}", map[string]string{"the origin null": trusting})
		if got := report.Findings[0].Severity.String(); got != []string{"medium", "low", "low"}[i] {
			t.Errorf("%d: %s", i, got)
		}
	}
}

func TestWhatMayChangeState(t *testing.T) {
	for line, want := range map[string]bool{
		"GET /orders/5": false, "HEAD /settings?address=1": false, "POST /search": true, "PURGE /": true,
		"GET /logout": true, "GET /cart/addItem?id=1": true, "GET /x?do=%64elete": true, "GET /x?_method=PUT": true,
		"GET /inbox/markread?id=1": true, "GET /a/markAsRead": true, "GET /a/dismiss": true, "GET /users/mark/assets": false,
		"GET /find?q=delete+me": false, "GET /find?q=a&do=delete": true,
		`POST /graphql {"query":"{me{name}}"}`: false, `POST /graphql {"query":"mutation{leave}"}`: true,
	} {
		parts := append(strings.Fields(line), "")
		r := request.Request{Method: parts[0], Target: parts[1], Version: "HTTP/1.1", Body: parts[2]}
		if ChangesState(r) != want {
			t.Errorf("%s: not %v", line, want)
		}
	}
}

func TestWhatAPlanLeavesAlone(t *testing.T) {
	for _, c := range []struct{ method, target, check, want string }{
		{"DELETE", "/orders/5", "ids", "changes nothing"},
		{"GET", "/api/2/orders", "ids", "numeric id"},
		{"GET", "/?token=[REDACTED:a]", "quote", "holds no secret"},
		{"PUT", "/?file=a.txt", "traversal", "in a GET or a POST"},
	} {
		choice := Choice{Checks: []string{c.check}}
		plan, err := NewPlan(subject(c.method, c.target, 200), choice)
		if err == nil {
			err = MisfitError{strings.Join(plan.Misfits(choice), "")}
		}
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: %v", c, err)
		}
	}
	if err := CheckNames([]string{" Quote", "xss"}); err == nil || !strings.Contains(err.Error(), `"xss"; choose among anonymous`) {
		t.Error(err)
	}
}

func TestEveryCheckIsComplete(t *testing.T) {
	for _, c := range allChecks() {
		if c.requires == "" || c.planRequest == nil && c.planInput == nil || !strings.Contains(Summary().String(), c.name.String()) {
			t.Errorf("%s is incomplete", c.name)
		}
		if Purposes()[c.name.String()] == "" {
			t.Errorf("Purposes does not say what %s looks for", c.name)
		}
	}
}
