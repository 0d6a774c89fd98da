package prepare

import (
	"context"
	"strings"

	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

const (
	maxSearched = 5000 // of the newest exchanges are searched for a similar request
	maxCompared = 8    // of those with the closest paths are read and compared
)

// findSimilar sets call.From to the captured request that is most like the call's own, if any is like it.
func (p Preparer) findSimilar(ctx context.Context, call *gate.Call) error {
	sent := httpmsg.Parse([]byte(call.Requests[0].Bytes))
	ids, err := p.withClosestPaths(ctx, call.Requests[0].Target, sent)
	var best httpmsg.Exchange
	most := -1
	for _, id := range ids {
		x, err := p.Store.Exchanges.Get(ctx, id)
		if err != nil {
			return err
		}
		if n := sharedParts(sent, httpmsg.Parse(x.Request)); n > most {
			best, most = x, n
		}
	}
	if err != nil || best.ID == 0 {
		return err
	}
	editable, err := p.Vault.Editable(ctx, best)
	call.From = gate.Captured{ID: best.ID, Bytes: string(best.Request), Masked: editable.Masked}
	return err
}

// withClosestPaths returns the captured exchanges whose paths come closest.
func (p Preparer) withClosestPaths(ctx context.Context, target httpmsg.Target, sent httpmsg.Message) (ids []int64, err error) {
	wanted := segments(sent.Path())
	seen := 0
	byDistance := [3][]int64{}
	for s, err := range p.Store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		seen++
		if seen > maxSearched {
			break
		}
		theirs := segments(s.Path)
		sameShape := s.Method == sent.Method() && len(theirs) == len(wanted)
		if s.Source.IsTest() || !sameShape || !strings.EqualFold(s.Target.Host, target.Host) {
			continue
		}
		if d := distance(wanted, theirs); d == 0 || d < len(byDistance) && len(wanted) > 1 {
			byDistance[d] = append(byDistance[d], s.ID)
		}
	}
	for _, ids = range byDistance {
		if len(ids) > 0 {
			break
		}
	}
	return ids[:min(len(ids), maxCompared)], nil
}

// distance counts one for a segment that is another id, and two for any other that differs.
func distance(a, b []string) (d int) {
	const digits = "0123456789"
	for i := range a {
		switch {
		case a[i] == b[i]:
		case strings.ContainsAny(a[i], digits) && strings.ContainsAny(b[i], digits):
			d++
		default:
			d += 2
		}
	}
	return d
}

func segments(path string) []string {
	path, _, _ = strings.Cut(path, "?")
	return strings.Split(strings.TrimPrefix(path, "/"), "/")
}

// sharedParts counts what two requests have in common among their headers, request lines and bodies.
func sharedParts(a, b httpmsg.Message) (n int) {
	for _, h := range a.Headers[:min(len(a.Headers), 100)] {
		if b.Get(h.Name) == h.Value {
			n++
		}
	}
	for _, same := range []bool{a.Line == b.Line, string(a.Body) == string(b.Body)} {
		if same {
			n++
		}
	}
	return n
}
