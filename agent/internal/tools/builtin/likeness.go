package builtin

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"belay/internal/httpmsg"
)

type twoRequestsArgs struct {
	A string `json:"requestA"`
	B string `json:"requestB"`
}

type reflectedArgs struct {
	Request  string `json:"request"`
	Response string `json:"response"`
}

// diffRequests ignores how lines end. The library bounds its search: past some
// hundred changes the diff is still right, but no longer the shortest.
func diffRequests(args twoRequestsArgs) (string, error) {
	lines := func(given string) string {
		t := retype(given)
		return strings.TrimRight(strings.ReplaceAll(string(t.Head)+string(t.Body), "\r\n", "\n"), "\n") + "\n"
	}
	a := lines(args.A)
	diff, err := udiff.ToUnified("request_a", "request_b", a, udiff.Lines(a, lines(args.B)), udiff.DefaultContextLines)
	return cmp.Or(diff, "No differences"), err
}

// findReflected takes a whole response, or a body alone.
func findReflected(args reflectedArgs) (string, error) {
	response := args.Response
	if t := retype(response); t.Status() != 0 {
		response = string(t.Head[len(t.Line):]) + string(t.Body)
	}
	// Undoing the escapes finds all their spellings at once.
	unescaped := html.UnescapeString(response)
	return listParams(args.Request, "No reflections found", func(t retyped, p httpmsg.Param) string {
		if strings.TrimSpace(p.Value) == "" {
			return ""
		}
		written := t.written(p)
		plain, decoded := strings.Count(response, written), 0
		asIs := plain
		if p.Value != written {
			asIs = strings.Count(response, p.Value)
			// One form can hold the other, as 100%25 does 100%.
			decoded = max(0, asIs-plain*strings.Count(written, p.Value))
		}
		escaped := max(0, strings.Count(unescaped, p.Value)-max(asIs, plain*strings.Count(html.UnescapeString(written), p.Value)))
		if plain+decoded+escaped == 0 {
			return ""
		}
		return fmt.Sprintf("name=%s type=%s count=%d plain=%d decoded=%d html_escaped=%d", oneLine(p.Name), p.Type, plain+decoded+escaped, plain, decoded, escaped)
	})
}
