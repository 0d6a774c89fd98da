// Package sitemap is the map of an engagement's application: each endpoint that was visited or that a response names, and what
// has been done about it.
//
// Start with [Load], or keep a [Reader] to follow new traffic. [Map.Entries] are the endpoints by interest, [Map.Select] narrows
// them by a filter, and [Map.Template] gives the learned template of any path. All of a map's text is unredacted; for a
// model, start from [Map.Through].
//
// A survey reads each exchange once, and is stored as a checkpoint. A map is put together from the survey whenever the store
// has changed: package endpoint learns the templates, and assemble.go sorts visits and mentions into entries.
package sitemap

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/wait"
)

// A Map is the endpoints at one moment. It never changes, and its callers must not change it.
type Map struct {
	Entries []Entry // by interest

	templates map[httpmsg.Target]*endpoint.Templates
	routes    []route
	visits    []visit // by id
	entryOf   []int32 // for each route, an index in Entries, or noEntry
	records   records
}

const noEntry = -1

// Template returns the template that a path has in this engagement, whether or not it was seen. For a nil map it goes by
// the path alone.
func (m *Map) Template(target httpmsg.Target, pathAndQuery string) string {
	if m == nil {
		return endpoint.Template(pathAndQuery)
	}
	return templateIn(m.templates[target], pathAndQuery)
}

func templateIn(learned *endpoint.Templates, pathAndQuery string) string {
	if learned == nil {
		return endpoint.Shape(pathAndQuery)
	}
	return learned.Of(pathAndQuery) + endpoint.Selector(pathAndQuery)
}

// Load returns the map of all the stored traffic. It reads only what no belay has read before.
func Load(ctx context.Context, st *store.Store) (*Map, error) { return NewReader(st).Current(ctx) }

// A Reader keeps the map of one engagement in memory. It is safe for concurrent use.
type Reader struct {
	store *store.Store

	lock     wait.Lock // guards the fields below
	survey   *survey   // nil until it is needed
	revision int64     // of the store, when current was made
	current  *Map
}

// NewReader returns a reader that has read nothing yet.
func NewReader(st *store.Store) *Reader { return &Reader{store: st, lock: wait.NewLock()} }

// Current catches up with the store, and returns the map as it then stands. It is cheap when nothing has changed.
// If ctx ends first, the next call goes on from there.
func (r *Reader) Current(ctx context.Context) (*Map, error) {
	if err := r.lock.Lock(ctx); err != nil {
		return nil, err
	}
	defer r.lock.Unlock()
	revision, err := r.store.Revision(ctx)
	if err != nil || r.current != nil && revision == r.revision {
		return r.current, err
	}
	var done records
	var reading errgroup.Group
	reading.Go(func() (err error) {
		done, err = readRecords(ctx, r.store)
		return err
	})
	if err := cmp.Or(r.catchUp(ctx), reading.Wait()); err != nil {
		return nil, err
	}
	r.current, r.revision = r.survey.toMap(done), revision
	r.survey.saveIfDue(ctx, r.store.SiteMap)
	return r.current, nil
}

func (r *Reader) catchUp(ctx context.Context) error {
	generation, err := r.store.SiteMap.Generation(ctx)
	if err == nil && (r.survey == nil || r.survey.generation != generation) {
		r.survey, err = loadSurvey(ctx, r.store.SiteMap, generation)
	}
	if err != nil {
		return err
	}
	return r.survey.catchUp(ctx, r.store.Exchanges)
}
