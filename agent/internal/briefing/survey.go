package briefing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
)

// A survey reads this many blocks of exchanges, spread evenly, and more only while it has seen too few that are in scope.
const (
	sampledBlocks = 24
	enoughVisible = 500
)

// A host's technology is read from this many of its responses, none of them larger than maxExampleSize.
const (
	maxExamples    = 16
	maxExampleSize = 512 << 10
)

// A survey counts the traffic that tools may see.
type survey struct {
	rows, rowsRead int // as far as their ids tell
	captured       int
	origins        map[httpmsg.Target]*origin
	users          map[string]bool // that made a captured exchange
	sessions       map[users.SessionID]bool
}

type origin struct {
	captured int
	examples map[answerClass]int64 // one exchange of each
}

// Answers of different classes often come from different software.
type answerClass struct {
	rank      int // how much it tends to tell; the least tells most
	firstStep string
	status    int // its first digit
}

// A host is a target with its share of the traffic.
type host struct {
	target     httpmsg.Target
	exchanges  int
	outOfScope bool
	technology []clue
}

func surveyTraffic(ctx context.Context, exchanges store.Exchanges, all store.Query, roster *users.Roster) (*survey, error) {
	blocks, err := exchanges.Blocks(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{origins: map[httpmsg.Target]*origin{}, users: map[string]bool{}, sessions: map[users.SessionID]bool{}}
	for _, b := range blocks {
		s.rows += b.Len()
	}
	// In the order of their reversed bits, any first few of some numbers are spread over all of them.
	newest := len(blocks) - 1
	spread := func(b store.Block) uint32 { return bits.Reverse32(uint32(newest - b.Number())) }
	slices.SortFunc(blocks, func(a, b store.Block) int { return cmp.Compare(spread(a), spread(b)) })
	for i, b := range blocks {
		if i >= sampledBlocks && s.captured >= enoughVisible {
			break
		}
		s.rowsRead += b.Len()
		err := exchanges.ReadBlock(ctx, b, func(one store.Summary) {
			if !all.Hides(one) {
				s.add(one)
				s.addMaker(one, roster)
			}
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *survey) isSample() bool { return s.rowsRead < s.rows }

// scaled returns what a count stands for in the whole of the traffic.
func (s *survey) scaled(count int) int {
	if !s.isSample() {
		return count
	}
	const nearest = 100
	return max(1, (count*s.rows/s.rowsRead+nearest/2)/nearest) * nearest
}

// add skips belay's own requests: a model may have chosen their host, or what their answers reflect.
// An imported definition is no traffic.
func (s *survey) add(one store.Summary) {
	if one.Source == httpmsg.FromBelay || one.Source == httpmsg.FromDefinition {
		return
	}
	o := s.origins[one.Target]
	if o == nil {
		o = &origin{examples: map[answerClass]int64{}}
		s.origins[one.Target] = o
	}
	s.captured++
	o.captured++
	if class := classOf(one); one.Status != 0 && one.Size <= maxExampleSize && o.examples[class] == 0 {
		o.examples[class] = one.ID
	}
}

func (s *survey) addMaker(one store.Summary, roster *users.Roster) {
	if maker, found := roster.MakerOf(one.ID); found {
		s.sessions[maker.Session] = true
		s.users[maker.User] = s.users[maker.User] || one.Source != httpmsg.FromBelay
	}
}

func classOf(one store.Summary) answerClass {
	step := strings.TrimPrefix(one.Path, "/")
	if end := strings.IndexAny(step, "/?"); end >= 0 {
		step = step[:end]
	}
	class := answerClass{rank: 2, firstStep: step, status: one.Status / 100}
	switch {
	case one.Type == "text/html" && class.status != 3:
		class.rank = 0
	case class.status == 3 || strings.HasSuffix(one.Type, "json"):
		class.rank = 1
	}
	return class
}

// hosts returns the busiest hosts.
func (s *survey) hosts(ctx context.Context, exchanges store.Exchanges, rules scope.Scope) (list[host], error) {
	targets := slices.SortedFunc(maps.Keys(s.origins), func(a, b httpmsg.Target) int {
		return cmp.Or(cmp.Compare(s.origins[b].captured, s.origins[a].captured), cmp.Compare(a.String(), b.String()))
	})
	busiest := list[host]{count: len(targets)}
	for _, target := range targets[:min(len(targets), maxHosts)] {
		var found clues
		for _, id := range s.origins[target].bestExamples() {
			x, err := exchanges.Get(ctx, id)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return list[host]{}, err
			}
			found.read(x)
		}
		busiest.first = append(busiest.first, host{
			target: target, exchanges: s.scaled(s.origins[target].captured), technology: found.best(),
			outOfScope: !rules.Reaches(target) && !rules.Reaches(target.OtherScheme()),
		})
	}
	return busiest, nil
}

// bestExamples takes pages for the most part, but leaves room for the other ranks.
func (o *origin) bestExamples() (ids []int64) {
	classes := slices.SortedFunc(maps.Keys(o.examples), func(a, b answerClass) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(a.firstStep), len(b.firstStep)),
			cmp.Compare(o.examples[a], o.examples[b]))
	})
	for _, class := range classes {
		if len(ids) < maxExamples/2+class.rank*maxExamples/4 {
			ids = append(ids, o.examples[class])
		}
	}
	return ids
}
