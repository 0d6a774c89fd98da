package readable

import (
	"fmt"
	"strings"
	"testing"
)

const user = `{"about":"%[1]d %%s","id":%[1]d,"login":"user%[1]d","team":{"name":"all","lead":null}}`

func users(count int) string {
	return strings.ReplaceAll(repeated(count, user, ","), "%s", strings.Repeat("some words ", 60))
}

func TestLargeJSONShowsItsShape(t *testing.T) {
	t.Parallel()
	odd := `{"id":900,"isAdmin":true,"team":{"name":"all","lead":{"id":3}}}`
	document := `{"users":[` + users(900) + "," + odd + `],"total":901,"next":null}`
	for _, response := range []string{
		answer("application/json", document), answer("text/html", document), answer("text/plain", ")]}',\n"+document),
		answer("text/javascript", "cb("+document+");"),
	} {
		view := View(redacted(t, get, response), Options{})
		wantIn(t, view, `"id":0,"login":"user0","team":{"name":"all","lead":null}}`, `"id":1,"login":"user1"`,
			`"total":901,"next":null}`,
			`[900].isAdmin=true [900].team.lead={"id":3}`, "items)", "path=users[", "users[*].id")
		if size := len(view.String()); size > briefRoom+600 {
			t.Errorf("the view has %d bytes", size)
		}
	}
	lines := redacted(t, get, answer("application/x-ndjson", strings.ReplaceAll(users(100), "},{", "}\n{")+"\n"))
	wantIn(t, View(lines, Options{}), `"login":"user1"`, "items)")
	wantIn(t, View(lines, Options{Path: "[99].login"}), `"user99"`)
}

func TestPathsAreTakenAsModelsWriteThem(t *testing.T) {
	t.Parallel()
	x := redacted(t, get, answer("application/json",
		`{"a":{"b":[10,11,12,{"c":13}]},"paths":{"/v1.0/x":{"get":14},"/v1.0/x/y":15},`+
			`"$ref":16,"7":17,"a\/b":18,"r":[{"i":1,"n":2},{"i":3}]}`))
	for want, paths := range map[string][]string{
		`{"c":13}`: {"a.b[3]", "$.a.b[3]", "/a/b/3", "a.b.3", ".a.b[-1]", `a["b"][3]`, "$['a']['b'][3]", "#/a/b/3",
			" a.b[3] "},
		`[11,12]`: {"a.b[1:3]", "$.a.b[1:-1]"},
		"14": {"paths./v1.0/x.get", "paths['/v1.0/x'].get", "/paths/~1v1.0~1x/get", "paths[/v1.0/x].get",
			`paths."/v1.0/x".get`},
		"15":                        {"paths./v1.0/x/y", "paths[1]"},
		"16":                        {"$ref", "$.$ref"},
		"17":                        {"7", "['7']"},
		"18":                        {"['a/b']"},
		"[0].i 1\n[1].i 3":          {"r[*].i", "r[].i", "r.i", "r.*.i", "r[0:2].i"},
		"[0].i 1\n[0].n 2\n[1].i 3": {"r[*].i,n", "r[*].{i, n}"},
	} {
		for _, path := range paths {
			if _, got, _ := strings.Cut(View(x, Options{Path: path}).String(), "\n"); got != want {
				t.Errorf("%s leads to %q, not %q", path, got, want)
			}
		}
	}
	for path, want := range map[string]string{
		"a.nope": "a has 1 keys, and they are:\n\"b\"", "paths.Y": "with that word are:\n\"/v1.0/x/y\"",
		"a.b[4]": "a.b is an array of 4 items", "a.b[0].z": "a.b[0] is neither",
	} {
		view := View(x, Options{Path: path})
		wantIn(t, view, want)
		wantNotIn(t, view, "nope")
	}
}

func TestTheRequestsJSONHasPathsToo(t *testing.T) {
	t.Parallel()
	request := post("application/json", `{"users":[`+users(50)+`]}`)
	x := redacted(t, request, answer("application/json", `{"users":[]}`))
	wantIn(t, View(x, Options{}), "part=request path=users[")
	wantIn(t, View(x, Options{Part: PartRequest, Path: "users[49].login"}), `"user49"`)
	wantIn(t, View(redacted(t, request, answer("text/plain", "ok")), Options{Path: "users[49].login"}), `"user49"`)
}

func TestFollowingTheNotesReadsAllOfJSON(t *testing.T) {
	t.Parallel()
	long := repeated(4000, "word%d", " ")
	x := redacted(t, get, answer("application/json", `{"users":[`+users(900)+`],"text":"`+long+`","paths":{`+
		repeated(400, `"/route/%d":{"get":{"about":"`+strings.Repeat("a b ", 99)+`"},"put":{}}`, ",")+`}}`))
	if got := strings.Count(readOn(t, x, Options{Path: "users[*].login", Size: 2000}), `.login "user`); got != 900 {
		t.Errorf("%d logins are listed", got)
	}
	wantIn(t, View(x, Options{Path: "text", From: numberAfter(View(x, Options{Path: "text"}), "from=")}), "word2000")
	wantIn(t, View(x, Options{Path: "users", From: 899}), `"user899"`)
	listed := ""
	for path := "paths"; ; {
		view := View(x, Options{Path: path})
		listed += view.String()
		next := numberAfter(view, "path=paths[")
		if next == 0 {
			break
		}
		path = fmt.Sprintf("paths[%d:]", next)
	}
	if routes, calls := strings.Count(listed, `"/route/`), strings.Count(listed, "#1 "); routes != 400 || calls > 2 ||
		!strings.Contains(listed, "{…keys get,put}") {
		t.Errorf("%d calls list %d routes:\n%s", calls, routes, listed)
	}
}
