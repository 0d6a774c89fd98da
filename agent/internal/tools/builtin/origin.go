package builtin

import (
	"context"
	"strings"

	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

const (
	originDepth = 5000 // the newest exchanges, among which a request's origin is sought
	originTries = 8    // of those that are alike in path, how many are read
)

// findOrigin gives a call the captured request that its own is most like, if any is like it.
func (e Env) findOrigin(ctx context.Context, call *gate.Call) error {
	sent := httpmsg.Parse([]byte(call.Requests[0].Bytes))
	ids, err := e.alikeInPath(ctx, call.Requests[0].Target, sent)
	var best httpmsg.Exchange
	most := -1
	for _, id := range ids {
		x, err := e.Store.Exchanges.Get(ctx, id)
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
	editable, err := e.Vault.Editable(ctx, best)
	call.From = gate.Captured{ID: best.ID, Bytes: string(best.Request), Masked: editable.Masked}
	return err
}

// alikeInPath returns the captured exchanges whose paths come closest.
func (e Env) alikeInPath(ctx context.Context, target httpmsg.Target, sent httpmsg.Message) (ids []int64, err error) {
	wanted, seen := segments(sent.Path()), 0
	byDistance := [3][]int64{}
	for s, err := range e.Store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		if seen++; seen > originDepth {
			break
		}
		theirs := segments(s.Path)
		if s.Source == httpmsg.FromBelay || s.Method != sent.Method() || !strings.EqualFold(s.Target.Host, target.Host) || len(theirs) != len(wanted) {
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
	return ids[:min(len(ids), originTries)], nil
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
