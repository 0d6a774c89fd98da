package briefing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/users"
)

// The facts hold no more of a list than could ever fit.
const (
	maxHosts  = 4
	maxUsers  = 8
	maxKinds  = 6 // of findings
	maxIDs    = 3 // of the findings of one kind
	maxProbed = 8
	maxNotes  = 6
)

// A Source is where the facts come from.
type Source struct {
	Store   *store.Store
	Traffic *visible.Traffic
	Users   *users.Directory
}

// A list is the first few of some things, and how many there are in all.
type list[T any] struct {
	first []T
	count int
}

func listOf[T any](all []T, most int) list[T] {
	return list[T]{first: slices.Clone(all[:min(len(all), most)]), count: len(all)}
}

// facts are what tools could see of the engagement at one moment. They are unredacted, and never change.
type facts struct {
	rules     scope.Rules
	exchanges int  // captured, and not sent by belay
	estimated bool // exchanges and the hosts come from a sample
	hosts     list[host]
	users     list[user]

	bySeverity string // the count of all findings
	kinds      list[kind]

	sent   int
	probed list[int64]
	access string // the verdicts of the last access test

	notes list[store.Note] // by models, the newest first
}

type user struct {
	name, role string
	session    users.State
}

// A kind is the findings that have one title and severity.
type kind struct {
	first finding.Finding // with its evidence
	ids   list[int64]
}

// take returns the facts of now, or the earlier ones, if any, while those are not outdated.
func (s Source) take(ctx context.Context, earlier *facts) (*facts, error) {
	all, err := s.Traffic.All(ctx)
	if err != nil {
		return nil, err
	}
	roster, err := s.Users.Roster(ctx)
	if err != nil {
		return nil, err
	}
	seen, err := surveyTraffic(ctx, s.Store.Exchanges, all, roster)
	if err != nil {
		return nil, err
	}
	f := &facts{rules: all.Scope.Rules(), exchanges: seen.scaled(seen.captured), estimated: seen.isSample()}
	f.users = s.visibleUsers(ctx, roster, seen)
	if err := cmp.Or(s.takeFindings(ctx, f), s.takeTests(ctx, f, all), s.takeNotes(ctx, f)); err != nil {
		return nil, err
	}
	if earlier != nil && !f.outdate(earlier) {
		return earlier, nil
	}
	f.hosts, err = seen.hosts(ctx, s.Store.Exchanges, all.Scope) // last, as it reads whole responses and outdates nothing
	return f, err
}

// visibleUsers leaves out a user whom only belay's own requests show, since a model may have chosen that name.
func (s Source) visibleUsers(ctx context.Context, roster *users.Roster, seen *survey) list[user] {
	var all []user
	for i, u := range roster.Users() {
		if best := u.Best(); seen.isSample() && !seen.users[u.Name] && i < 2*maxUsers { // the sample may have missed them
			if start, err := s.Traffic.Summary(ctx, tools.ExchangeID(best.ID)); err == nil {
				seen.addMaker(start, roster)
			}
		}
		if !seen.isSample() {
			u.Sessions = slices.DeleteFunc(slices.Clone(u.Sessions), func(one users.Session) bool { return !seen.sessions[one.ID] })
		}
		if seen.users[u.Name] {
			all = append(all, user{name: u.Name, role: u.Role, session: cmp.Or(u.Best().State, users.Unknown)})
		}
	}
	return listOf(all, maxUsers)
}

func (s Source) takeFindings(ctx context.Context, f *facts) error {
	all, err := s.Traffic.Findings(ctx)
	if err != nil {
		return err
	}
	f.bySeverity = finding.BySeverity(all)
	byKind := foldByKind(all)
	f.kinds.count = len(byKind)
	for _, ids := range byKind[:min(len(byKind), maxKinds)] {
		k := kind{ids: list[int64]{count: len(ids)}}
		for _, id := range ids[:min(len(ids), maxIDs)] {
			switch one, err := s.Traffic.Finding(ctx, id); {
			case errors.Is(err, store.ErrNoFinding):
				k.ids.count--
			case err != nil:
				return err
			default:
				k.ids.first = append(k.ids.first, id)
				if k.first.ID == 0 {
					k.first = one
				}
			}
		}
		if k.first.ID == 0 {
			f.kinds.count--
		} else {
			f.kinds.first = append(f.kinds.first, k)
		}
	}
	return nil
}

// foldByKind returns the ids of the findings of each kind, in the order given. A model's finding is folded with no other,
// or the model would learn that its title is the same as one with a hidden value.
func foldByKind(all []finding.Finding) (byKind [][]int64) {
	places := map[finding.Severity]map[string]int{}
	for _, one := range all {
		if places[one.Severity] == nil {
			places[one.Severity] = map[string]int{}
		}
		at, known := places[one.Severity][one.Title]
		if !known || one.WrittenIn != "" {
			at = len(byKind)
			byKind = append(byKind, nil)
		}
		if one.WrittenIn == "" {
			places[one.Severity][one.Title] = at
		}
		byKind[at] = append(byKind[at], one.ID)
	}
	return byKind
}

func (s Source) takeTests(ctx context.Context, f *facts, all store.Query) error {
	sent, sentErr := s.Store.Sent.Count(ctx)
	probed, probedErr := s.Store.Tested.Probed(ctx)
	cells, cellsErr := s.Store.Access.Cells(ctx)
	var ids []int64
	for _, one := range slices.DeleteFunc(probed, all.Hides) {
		ids = append(ids, one.ID)
	}
	f.sent, f.probed = sent, listOf(ids, maxProbed)
	f.access = access.Tally(slices.DeleteFunc(cells, func(c access.Cell) bool {
		return all.Hides(store.Summary{Target: c.Target, Path: c.Path})
	}))
	return cmp.Or(sentErr, probedErr, cellsErr)
}

func (s Source) takeNotes(ctx context.Context, f *facts) error {
	all, err := s.Store.Notes.All(ctx)
	all = slices.DeleteFunc(all, func(n store.Note) bool { return !n.ByModel })
	slices.Reverse(all)
	f.notes = listOf(all, maxNotes)
	return err
}

// outdate reports whether f differs from earlier facts by enough to be worth the loss of a provider's cache.
func (f *facts) outdate(earlier *facts) bool {
	grown := f.exchanges > earlier.exchanges+earlier.exchanges/2
	return grown || f.material() != earlier.material()
}

// material leaves out what changes all the time while the tester browses: counts, and findings that only inform.
func (f *facts) material() string {
	text := fmt.Sprint(f.rules, f.users, f.probed, f.access, f.notes.count, f.bySeverity == "", f.sent == 0)
	for _, k := range f.kinds.first {
		if k.first.Severity > finding.Info {
			text += fmt.Sprint(" finding ", k.first.Severity, k.first.State, k.ids.first)
		}
	}
	for _, n := range f.notes.first {
		text += fmt.Sprint(" note ", n.ID)
	}
	return text
}

func (f *facts) mentions() (all []string) {
	for _, h := range f.hosts.first {
		all = append(all, h.target.Host)
		for _, c := range h.technology {
			all = append(all, c.value)
		}
	}
	for _, u := range f.users.first {
		all = append(all, u.name, u.role)
	}
	for _, k := range f.kinds.first {
		if k.first.Source != finding.Check { // a check's title is belay's own text
			all = append(all, k.first.Title)
		}
		if len(k.first.Evidence) > 0 {
			all = append(all, fmt.Sprint("#", k.first.Evidence[0].Exchange))
		}
	}
	for _, id := range f.probed.first {
		all = append(all, fmt.Sprint("#", id))
	}
	for _, n := range f.notes.first {
		all = append(all, store.NoteReference(n.ID))
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}
