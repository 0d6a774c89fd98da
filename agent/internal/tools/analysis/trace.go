package analysis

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
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/store"
	"belay/privacy"
)

type traceArgs struct {
	Handle string `json:"handle"`
	show.Page
}

var writtenHandle = lazyregexp.New(`(?:^|:|%3a)\s*([a-z2-7]{10})(?:\]|%5d)?$`)

func (a traceArgs) handle() string {
	return append(writtenHandle().FindStringSubmatch(strings.ToLower(strings.TrimSpace(a.Handle))), "", "")[1]
}

func (f Family) traceTool() tools.Tool {
	return tools.Define(tools.Definition[traceArgs]{
		Name: privacy.Fixed("secret_trace"),
		Description: privacy.Fixed("Show where a secret, such as a cookie or token, was issued and used. " +
			"handle: its marker or handle."),
		Tier: gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic,
		Defaults: traceArgs{Page: show.Page{Count: 20}},
		Check: func(args traceArgs) error {
			if args.handle() == "" {
				return errors.New("handle must be a marker such as [STRIPPED:k3f7a2mq4x], or its ten characters; copy one from the traffic")
			}
			return args.Check()
		},
		Run: f.trace,
	})
}

// A location is one field of the requests to an origin, or of its responses.
type location struct {
	origin, field string
	response      bool
}

type traceRow struct {
	location
	count       int
	first, last int64
	nth         int // which of the first exchange's occurrences this is
	issued      bool
}

func (f Family) trace(ctx context.Context, args traceArgs, run tools.Invocation) (tools.Output, error) {
	rows, exchanges, err := f.traceRows(ctx, args.handle(), run.Redactor)
	if err != nil || len(rows) == 0 {
		return tools.Rendered(func(*privacy.Redactor) privacy.Clean {
			return privacy.Fixed("No captured exchange shows that handle; copy one exactly. " +
				"A value that is not hidden has none: search for it with proxy_http_history_regex.")
		}), err
	}
	heading := privacy.Format("In %s exchanges, not counting the requests that belay sent.", privacy.Number(exchanges))
	rows[0].issued = rows[0].response
	if !rows[0].issued {
		heading = privacy.Join(heading, privacy.Fixed(" No response was seen to issue it."))
	}
	return show.PageOf(rows, args.Page, func(ctx context.Context, r *privacy.Redactor, row traceRow) (privacy.Clean, error) {
		x, err := show.Load(ctx, f.Store, row.first, r)
		return row.render(x, args.handle()), err
	}).Under(heading), nil
}

// traceRows returns the locations of a secret, in the order in which they were first seen.
// It searches the raw text only to pick the exchanges that are worth redacting.
func (f Family) traceRows(ctx context.Context, handle string, r *privacy.Redactor) (rows []traceRow, exchanges int, err error) {
	seen, err := f.Store.Sightings.Of(ctx, handle)
	if err != nil || len(seen) == 0 {
		return nil, 0, err
	}
	query, _, err := f.Traffic.Restrict(ctx, store.Query{}, r)
	if err != nil {
		return nil, 0, err
	}
	byLocation := map[location]traceRow{}
	keys := searchKeys(seen)
	for x, err := range f.Store.Exchanges.Each(ctx, query, func(store.Summary) bool { return true }) {
		if err != nil {
			return nil, 0, err
		}
		if !holdsAny(x.Request, keys) && !holdsAny(x.Response, keys) {
			continue
		}
		found := occurrences(show.Redact(x, r), handle)
		for i, p := range found {
			row := byLocation[p.location]
			byLocation[p.location] = traceRow{
				location: p.location, count: row.count + 1, first: x.ID, last: max(row.last, x.ID), nth: i,
			}
		}
		exchanges += min(len(found), 1)
	}
	bySight := func(a, b traceRow) int { return cmp.Or(cmp.Compare(a.first, b.first), a.nth-b.nth) }
	return slices.SortedFunc(maps.Values(byLocation), bySight), exchanges, nil
}

var alphanumeric = lazyregexp.New(`[A-Za-z0-9]+`)

// searchKeys returns, for each spelling of a secret, its longest run of letters and digits, which no encoder changes.
func searchKeys(seen []privacy.Sighting) (keys [][]byte) {
	unique := map[string]bool{}
	for _, s := range seen {
		for _, spelling := range []string{s.Value(), s.Spelling} {
			// Backwards, since JWTs differ at their end.
			runs := append(alphanumeric().FindAllString(spelling, -1), "")
			slices.Reverse(runs)
			unique[slices.MaxFunc(runs, func(a, b string) int { return min(len(a), 12) - min(len(b), 12) })] = true
		}
	}
	for key := range unique {
		keys = append(keys, []byte(key))
	}
	return keys
}

func holdsAny(raw []byte, keys [][]byte) bool {
	in := func(text []byte) bool {
		return slices.ContainsFunc(keys, func(key []byte) bool { return bytes.Contains(text, key) })
	}
	if in(raw) {
		return true
	}
	m := httpmsg.Parse(raw)
	encoded := m.Get("Content-Encoding")+m.Get("Transfer-Encoding") != ""
	wide := strings.Contains(strings.ToLower(m.Get("Content-Type")), "utf-16")
	return (encoded || wide) && in(m.Readable())
}

func (row traceRow) render(x show.Redacted, handle string) privacy.Clean {
	verb := privacy.Fixed("sent to ")
	switch {
	case row.issued:
		verb = privacy.Fixed("issued by ")
	case row.response:
		verb = privacy.Fixed("returned by ")
	}
	parts := []privacy.Clean{verb, x.Origin()}
	if found := occurrences(x, handle); row.nth < len(found) { // unless the mode has changed
		parts = append(parts, privacy.Format(" as %s, %s", found[row.nth].marker, found[row.nth].text))
	}
	parts = append(parts, privacy.Format(": #%s", privacy.Number(row.first)))
	if row.count > 1 {
		parts = append(parts, privacy.Format(" to #%s, %s exchanges", privacy.Number(row.last), privacy.Number(row.count)))
	}
	if !x.Raw.Target.TLS {
		parts = append(parts, privacy.Fixed("; over plain HTTP"))
		if x.Raw.Guessed {
			parts = append(parts, privacy.Fixed(" (a guess)"))
		}
	}
	return privacy.Join(parts...)
}

// An occurrence is a location as it reads in one exchange.
type occurrence struct {
	location
	marker, text privacy.Clean
}

// occurrences returns the first occurrence of a secret at each location of an exchange.
func occurrences(x show.Redacted, handle string) (found []occurrence) {
	const most = 200 // occurrences in one message
	for i, message := range []privacy.Clean{x.Request, x.Response} {
		holdsIt := slices.ContainsFunc(message.Hidden(), func(h privacy.Hidden) bool { return h.Handle == handle })
		if i == 0 && x.Raw.Source == httpmsg.FromBelay || !holdsIt {
			continue
		}
		text := string(message.Searchable())
		at := 0
		head := len(httpmsg.Parse([]byte(text)).Head)
		for range most {
			n := strings.Index(text[at:], ":"+handle+"]")
			if n < 0 {
				break
			}
			start := strings.LastIndexByte(text[:at+n], '[')
			at += n + len(handle) + 2
			p := occurrence{marker: message.Slice(start, at-start), text: fieldAt(message, text, head, max(start, 0))}
			p.location = location{origin: string(x.Origin().Searchable()), field: string(p.text.Searchable()), response: i == 1}
			known := slices.ContainsFunc(found, func(old occurrence) bool { return old.location == p.location })
			if len(p.marker.Hidden()) > 0 && !known {
				found = append(found, p)
			}
		}
	}
	return found
}

var (
	nameBefore = lazyregexp.New(
		`(?:%[0-9A-Fa-f]{2}|^|[^\w.\[\]-])([\w.\[\]-]{1,60})\\?["']?\s*(?:[=:>]|%3[DdAa])\s*\\?["']?$`)
	nameInTag = lazyregexp.New(`\bname=["']?([\w.\[\]-]{1,60})(?:[^<>]*\b(?:value|content)=["']?|"\s+)$`)
)

// fieldAt names the field at an offset of a message, in the message's own redacted words.
func fieldAt(message privacy.Clean, text string, head, at int) privacy.Clean {
	const reach = 160
	part := privacy.Fixed("the body")
	from := max(head, at-reach)
	if at < head {
		line := strings.LastIndexByte(text[:at], '\n') + 1
		name, _, _ := strings.Cut(text[line:at], ":")
		part = privacy.Format("the %s header", message.Slice(line, min(len(name), 60)))
		from = max(min(at, line+len(name)+1), at-reach)
		if line == 0 {
			part = privacy.Fixed("the URL")
			from = max(0, at-reach)
		}
	}
	for _, pattern := range []*regexp.Regexp{nameInTag(), nameBefore()} {
		if m := pattern.FindStringSubmatchIndex(text[from:at]); m != nil {
			return privacy.Join(message.Slice(from+m[2], m[3]-m[2]), privacy.Fixed(" in "), part)
		}
	}
	return part
}
