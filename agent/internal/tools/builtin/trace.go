package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

type traceArgs struct {
	Handle string `json:"handle"`
	page
}

var writtenHandle = regexp.MustCompile(`(?:^|:|%3a)\s*([a-z2-7]{10})(?:\]|%5d)?$`)

func (a traceArgs) handle() string {
	return append(writtenHandle.FindStringSubmatch(strings.ToLower(strings.TrimSpace(a.Handle))), "", "")[1]
}

func (e Env) traceTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[traceArgs]{
		Name:        privacy.Fixed("secret_trace"),
		Description: privacy.Fixed("Show where a secret, such as a cookie or token, was issued and used. handle: its marker or handle."),
		Tier:        gate.Confirm, Source: tools.FromStore,
		Defaults: traceArgs{page: page{Count: 20}},
		Prepare: func(_ context.Context, args traceArgs, _ *gate.Call) error {
			if args.handle() == "" {
				return errors.New("handle must be a marker such as [STRIPPED:k3f7a2mq4x], or its ten characters; copy one from the traffic")
			}
			return args.check()
		},
		Run: e.trace,
	})}
}

// A tracePlace is one field of the requests to an origin, or of its responses.
type tracePlace struct {
	origin, field string
	response      bool
}

type traceRow struct {
	tracePlace
	count       int
	first, last int64
	nth         int // of the places in the first exchange
	issued      bool
}

func (e Env) trace(ctx context.Context, args traceArgs, run tools.Running) (tools.Output, error) {
	rows, exchanges, err := e.traceRows(ctx, args.handle(), run.Redactor)
	if err != nil || len(rows) == 0 {
		return tools.Output{Render: func(context.Context, *privacy.Redactor) (privacy.Clean, error) {
			return privacy.Fixed("No captured exchange shows that handle; copy one exactly. A value that is not hidden has none: search for it with proxy_http_history_regex."), nil
		}}, err
	}
	heading := privacy.Join(privacy.Fixed("In "), privacy.Number(exchanges), privacy.Fixed(" exchanges, not counting the requests that belay sent."))
	if rows[0].issued = rows[0].response; !rows[0].issued {
		heading = privacy.Join(heading, privacy.Fixed(" No response was seen to issue it."))
	}
	return pageOf(rows, args.page, func(ctx context.Context, r *privacy.Redactor, row traceRow) (privacy.Clean, error) {
		x, err := e.redacted(ctx, row.first, r)
		return row.render(x, args.handle()), err
	}).Under(heading), nil
}

// traceRows returns the places in the order of first sight. Captured text only picks the exchanges worth redacting.
func (e Env) traceRows(ctx context.Context, handle string, r *privacy.Redactor) (rows []traceRow, exchanges int, err error) {
	seen, err := e.Store.Sightings.Of(ctx, handle)
	if err != nil || len(seen) == 0 {
		return nil, 0, err
	}
	query, _, err := e.narrow(ctx, store.Query{}, r)
	if err != nil {
		return nil, 0, err
	}
	byPlace, clues := map[tracePlace]traceRow{}, cluesTo(seen)
	for x, err := range e.Store.Exchanges.Each(ctx, query, func(store.Summary) bool { return true }) {
		if err != nil {
			return nil, 0, err
		}
		if !holdsAny(x.Request, clues) && !holdsAny(x.Response, clues) {
			continue
		}
		places := redact(x, r).placesOf(handle)
		for i, p := range places {
			row := byPlace[p.tracePlace]
			byPlace[p.tracePlace] = traceRow{tracePlace: p.tracePlace, count: row.count + 1, first: x.ID, last: max(row.last, x.ID), nth: i}
		}
		exchanges += min(len(places), 1)
	}
	return slices.SortedFunc(maps.Values(byPlace), func(a, b traceRow) int { return cmp.Or(cmp.Compare(a.first, b.first), a.nth-b.nth) }), exchanges, nil
}

var alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)

// cluesTo returns the longest run of each spelling that encoders leave alone.
func cluesTo(seen []privacy.Sighting) (clues [][]byte) {
	unique := map[string]bool{}
	for _, s := range seen {
		for _, spelling := range []string{s.Value(), s.Spelling} {
			// Backwards, since JWTs differ at their end.
			runs := append(alphanumeric.FindAllString(spelling, -1), "")
			slices.Reverse(runs)
			unique[slices.MaxFunc(runs, func(a, b string) int { return min(len(a), 12) - min(len(b), 12) })] = true
		}
	}
	for clue := range unique {
		clues = append(clues, []byte(clue))
	}
	return clues
}

func holdsAny(raw []byte, clues [][]byte) bool {
	in := func(text []byte) bool {
		return slices.ContainsFunc(clues, func(clue []byte) bool { return bytes.Contains(text, clue) })
	}
	if in(raw) {
		return true
	}
	m := httpmsg.Parse(raw)
	packed := m.Get("Content-Encoding")+m.Get("Transfer-Encoding") != "" || strings.Contains(strings.ToLower(m.Get("Content-Type")), "utf-16")
	return packed && in(m.Readable())
}

func (row traceRow) render(x redacted, handle string) privacy.Clean {
	verb := privacy.Fixed("sent to ")
	switch {
	case row.issued:
		verb = privacy.Fixed("issued by ")
	case row.response:
		verb = privacy.Fixed("returned by ")
	}
	parts := []privacy.Clean{verb, x.origin()}
	if places := x.placesOf(handle); row.nth < len(places) { // unless the mode has changed
		parts = append(parts, privacy.Fixed(" as "), places[row.nth].marker, privacy.Fixed(", "), places[row.nth].text)
	}
	if parts = append(parts, privacy.Fixed(": #"), privacy.Number(row.first)); row.count > 1 {
		parts = append(parts, privacy.Fixed(" to #"), privacy.Number(row.last), privacy.Fixed(", "), privacy.Number(row.count), privacy.Fixed(" exchanges"))
	}
	if !x.Target.TLS {
		if parts = append(parts, privacy.Fixed("; over plain HTTP")); x.Guessed {
			parts = append(parts, privacy.Fixed(" (a guess)"))
		}
	}
	return privacy.Join(parts...)
}
