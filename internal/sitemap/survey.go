package sitemap

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"slices"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// rulesVersion must be raised when a survey would hold something else, so that stored traffic is read again.
const rulesVersion = 1

// A survey is what has been read of the traffic. Its exported fields are the checkpoint.
type survey struct {
	Blocks   []block // by number
	Routes   []route
	Mentions []named
	Values   []value

	generation int64
	unsaved    int    // the work since the checkpoint, in bytes read
	index      *index // nil until something new is read
}

// A block is the visits of a store.Block.
type block struct {
	Version [2]int64
	Visits  []visit // by id
}

// A visit is one exchange.
type visit struct {
	ID     int64
	Route  int32
	Status int32
	Traits traits
	Print  uint32 // of its summary, so that a change shows
}

type traits uint8

const (
	hasInputs traits = 1 << iota
	isUnusual        // its request is partial, or a tester's experiment
	isAmbient        // its answer is an image, a font or a stream of events
	isData           // its answer is JSON or XML
	isSmall          // its answer has no more than a status or a count would need
)

// A route is the requests that differ only in ids and values. Which routes are one endpoint is decided later, and may change.
type route struct {
	Key    routeKey
	Fields []Field
	Read   int // how many of its answers were read for what they name
}

type routeKey struct {
	Target                   httpmsg.Target
	Method, Shape, Operation string
	Sent                     bool // by belay
	Probe                    bool // it was sent with signs of a probe in its path, which the shape may have lost
}

// named is an endpoint that responses name.
type named struct {
	Mention Mention
	Fields  []Field
	BySent  bool // only in the answer to a request of belay's
}

// A value is a word that an answer has tied to a name.
type value struct {
	Target httpmsg.Target
	Value  endpoint.Value
}

// loadSurvey returns the stored survey, or an empty one if there is none that can be used.
func loadSurvey(ctx context.Context, from store.SiteMap, generation int64) (*survey, error) {
	state, err := from.Checkpoint(ctx, rulesVersion, generation)
	if err != nil {
		return nil, err
	}
	s := &survey{generation: generation}
	if len(state) > 0 && gob.NewDecoder(bytes.NewReader(state)).Decode(s) != nil {
		s = &survey{generation: generation}
	}
	return s, nil
}

// worthSaving is the work from which a checkpoint is cheaper than to read the same again.
const worthSaving = 512 << 10

// saveIfDue stores the survey once that is worth it. If it fails, the next belay does the reading.
func (s *survey) saveIfDue(ctx context.Context, to store.SiteMap) {
	var state bytes.Buffer
	if s.unsaved >= worthSaving && gob.NewEncoder(&state).Encode(s) == nil {
		s.unsaved = 0
		_ = to.SaveCheckpoint(ctx, rulesVersion, s.generation, state.Bytes())
	}
}

// catchUp reads the exchanges that are new or have changed.
func (s *survey) catchUp(ctx context.Context, exchanges store.Exchanges) error {
	versions, err := exchanges.Blocks(ctx)
	if err != nil {
		return err
	}
	s.Blocks = append(s.Blocks, make([]block, max(0, len(versions)-len(s.Blocks)))...)[:len(versions)]
	for i, version := range versions {
		if s.Blocks[i].Version == version.Version() {
			continue
		}
		if err := s.readBlock(ctx, exchanges, version, &s.Blocks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) readBlock(ctx context.Context, exchanges store.Exchanges, version store.Block, b *block) error {
	var summaries []store.Summary
	if err := exchanges.ReadBlock(ctx, version, func(one store.Summary) { summaries = append(summaries, one) }); err != nil {
		return err
	}
	visits := make([]visit, 0, len(summaries))
	for _, one := range slices.Backward(summaries) {
		if at, known := findVisit(b.Visits, one.ID); known && b.Visits[at].Print == fingerprint(one) {
			visits = append(visits, b.Visits[at])
			continue
		}
		if one.Source == httpmsg.FromBelay && one.Status == 0 { // it may yet be dropped unsent
			continue
		}
		v, err := s.read(ctx, exchanges, one)
		switch {
		case err == nil:
			visits = append(visits, v)
		case !errors.Is(err, store.ErrNotFound):
			return err
		}
	}
	*b = block{Version: version.Version(), Visits: visits}
	return nil
}

func findVisit(visits []visit, id int64) (at int, found bool) {
	return slices.BinarySearchFunc(visits, id, func(v visit, id int64) int { return int(v.ID - id) })
}
