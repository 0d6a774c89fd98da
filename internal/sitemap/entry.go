package sitemap

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/sitemap/mention"
	"belay/internal/store"
)

// Source says how an endpoint came to be known. The values are printed.
type Source string

// An endpoint that no request has reached has the kind of its mention as its source, such as "form".
const (
	Traffic Source = "traffic"
	Belay   Source = "belay" // only belay's own requests have reached it
)

// A Field is the name of an input, and where it goes.
type Field struct {
	In   string // query, form, file, json, variable, header or cookie
	Name string
}

// An Entry is one endpoint: a method and a template at an origin.
type Entry struct {
	Target    httpmsg.Target
	Method    string // empty if only a script knows it
	Template  string // the path, and of the query what picks the page
	Operation string // what picks the handler in the body, such as "mutation createUser" or "action=heartbeat"
	Source    Source

	Exchanges []int64 // the captured ones, the best example first
	Sent      []int64 // belay's own, the newest first
	Statuses  []int   // of what Seen counts, in order; 0 stands for no response
	Fields    []Field
	// Mention is the response that describes the endpoint best. Its Exchange is 0 if none does.
	Mention Mention

	Users    []string // who got an answer that was no error
	Tested   []string // the names of active checks, and store.TestedForAccess
	Findings []int64  // that are not dismissed
	Done     bool     // the tester has marked it

	// Background is true of static files, avatars and heartbeats. They come last, and are no part of the coverage.
	Background bool
	Missing    bool // it has only ever answered 404

	marks       []store.DoneMark // that make it Done
	namedBySent bool             // Mention is in the answer to a request of belay's
}

// A Key tells an entry from the others, and finds it again in a later map unless its template has changed.
type Key struct {
	Target                      httpmsg.Target
	Method, Template, Operation string
}

// Key returns the entry's key.
func (e Entry) Key() Key { return Key{e.Target, e.Method, e.Template, e.Operation} }

// URL returns the template with its scheme, host and port. It is the template alone if a definition names no host.
func (e Entry) URL() string {
	if e.Target.Host == "" {
		return e.Template
	}
	return e.Target.String() + e.Template
}

// Seen counts the captured exchanges or, if there are none, belay's own. So the probes of a check do not add to it.
func (e Entry) Seen() int { return len(e.seen()) }

func (e Entry) seen() []int64 {
	if len(e.Exchanges) > 0 {
		return e.Exchanges
	}
	return e.Sent
}

// Visited reports whether any request has reached the endpoint.
func (e Entry) Visited() bool { return e.Seen() > 0 }

// Example returns the exchange to look at first: the best request or, if there is none, the response that names the endpoint.
func (e Entry) Example() int64 {
	if e.Visited() {
		return e.seen()[0]
	}
	return e.Mention.Exchange
}

// Left reports whether the endpoint still waits for the tester: no test has run on it, and it is not marked done.
func (e Entry) Left() bool { return !e.Background && !e.Missing && !e.Done && len(e.Tested) == 0 }

// IsStatic reports whether the endpoint is a script, a style, an image or the like.
func (e Entry) IsStatic() bool {
	return endpoint.Static(endpoint.Request{Method: e.Method, Path: e.Template})
}

// FieldNames returns the names of the fields, each once.
func (e Entry) FieldNames() (names []string) {
	for _, f := range e.Fields {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// A Mention says where a response names an endpoint.
type Mention struct {
	Kind      mention.Kind
	Exchange  int64 // the newest that names it
	Target    httpmsg.Target
	Method    string
	Shape     string // as in mention.Mention
	Operation string
}

// Find returns the mention, with its values, among those of its exchange.
// That may be redacted, so its host need not be the same.
func (m Mention) Find(among []mention.Mention) (found mention.Mention, ok bool) {
	for _, one := range among {
		isAlike := one.Kind == m.Kind && one.Method == m.Method && one.Operation == m.Operation
		isNearer := !ok || one.Target == m.Target && found.Target != m.Target
		if isAlike && isNearer && strings.ReplaceAll(one.Shape(), "{secret}", "{id}") == m.Shape {
			found, ok = one, true
		}
	}
	return found, ok
}

// Counts sums up some entries. All but Background leave out what is in the background, or has only answered 404.
type Counts struct{ Endpoints, Visited, Tested, Done, Left, Background int }

// Tally counts entries.
func Tally(entries []Entry) (c Counts) {
	count := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	for i := range entries {
		e := &entries[i]
		if e.Background || e.Missing {
			c.Background++
			continue
		}
		c.Endpoints++
		count(&c.Visited, e.Visited())
		count(&c.Tested, len(e.Tested) > 0)
		count(&c.Done, e.Done)
		count(&c.Left, e.Left())
	}
	return c
}

func (c Counts) String() string {
	return fmt.Sprintf("%d endpoints: %d visited, %d tested, %d marked done, %d left",
		c.Endpoints, c.Visited, c.Tested, c.Done, c.Left)
}
