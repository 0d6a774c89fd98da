package curl

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/httpmsg"
)

// Whatever a request holds, its commands run only curl and printf, write no file, and expand only the named variable.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"GET /a'b?${TOKEN}' HTTP/1.1\r\nX: $(a) `b` \\${TOKEN}\r\n\r\n",
		"P;T /é HTTP/1.1\r\nCookie: é=${TOKEN}; ${HOME}\r\n\r\n\x00'>a\n${TOKEN}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, request string) {
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: "app.example", Port: 80}, Request: []byte(request)}
		if command, err := Command(x); err == nil {
			checkInert(t, command, "")
		}
		if command, err := Template(x, []string{"TOKEN"}); err == nil {
			checkInert(t, command, "TOKEN")
		}
	})
}

func checkInert(t *testing.T, command, variable string) {
	t.Helper()
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(script.Stmts) != 1 || !printable(strings.ReplaceAll(command, "\\\n", "")) {
		t.Fatalf("%q is not one printable command: %v", command, err)
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) == 0 || node.Args[0].Lit() != "curl" && node.Args[0].Lit() != "printf" {
				t.Errorf("%q runs something else", command)
			}
		case *syntax.ParamExp:
			if node.Param.Value != variable {
				t.Errorf("%q expands %s", command, node.Param.Value)
			}
		case *syntax.Redirect:
			t.Errorf("%q redirects", command)
		}
		return true
	})
}
