package listing

import (
	"math"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/store/memindex"
)

// unvisited is the endpoints that only scripts name, and the rows of those scripts.
type unvisited struct {
	mentions []endpoint.Mention
	scripts  map[int64]*memindex.Row
}

// addUnvisited lists them after the visited ones. The row of each line is its script.
func (w *Walk) addUnvisited() error {
	u := w.unvisited
	w.unvisited = unvisited{}
	mentions, err := w.pass.FilterMentions(u.mentions)
	for i, m := range endpoint.Gather(mentions) {
		if script := u.scripts[m.Script]; script != nil {
			at := &ranked{Endpoint{m.Target.URL(""), m.Template}, math.MaxInt32/2 + i}
			w.list.Lines = append(w.list.Lines, Line{Row: script, Group: &Group{ranked: at, Methods: m.Methods}})
			w.list.Unvisited++
		}
	}
	return err
}

// Unvisited reports whether the line is an endpoint that only a script names.
func (l Line) Unvisited() bool { return l.Group != nil && l.Count == 0 }

// Clue returns the template's last plain name, which its script must spell out.
func (e Endpoint) Clue() (clue string) {
	for segment := range strings.SplitSeq(e.Template, "/") {
		if segment != "" && !strings.HasPrefix(segment, "{") {
			clue = segment
		}
	}
	return clue
}
