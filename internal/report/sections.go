package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

var exchangeID = lazyregexp.New(`#\d+`)

// A Section is a finding with its repeats: those that the tester has included in it, or else the later ones that a check
// has described in the same words at other addresses.
type Section struct {
	Entry
	Repeats []Entry // of their proofs, each has only those that its own observation needs

	observations map[string]bool
}

// parts returns, for each entry that the tester has included in another, the id of that one.
func (r Report) parts() map[int64]int64 {
	parts := map[int64]int64{}
	for _, e := range r.Entries {
		for _, id := range e.parts {
			parts[id] = cmp.Or(parts[id], e.ID)
		}
	}
	return parts
}

// Counted returns the entries that count as findings of their own, which those that another includes do not.
func (r Report) Counted() []Entry {
	parts := r.parts()
	return slices.DeleteFunc(slices.Clone(r.Entries), func(e Entry) bool { return parts[e.ID] != 0 })
}

// Sections returns the entries so that a reader meets each title, list of steps and fix once.
func (r Report) Sections() (all []Section) {
	byWords, byID := map[string]int{}, map[int64]int{}
	for _, e := range r.Counted() {
		if e.Source == finding.Check && !e.Edited && len(e.Retests) == 0 {
			words := e.wording()
			if i, isRepeat := byWords[words]; isRepeat {
				all[i].add(e)
				continue
			}
			byWords[words] = len(all)
		}
		byID[e.ID] = len(all)
		all = append(all, Section{Entry: e, observations: map[string]bool{e.Observed: true}})
	}
	parts := r.parts()
	for _, e := range r.Entries {
		if whole := parts[e.ID]; whole != 0 {
			all[byID[whole]].add(e)
		}
	}
	return all
}

// wording is equal for entries that differ only in their observation, and in the exchanges and the users of their steps.
func (e Entry) wording() string {
	steps := exchangeID().ReplaceAllString(fmt.Sprintf("%q", e.Steps), "#")
	for _, p := range e.Proofs {
		if p.User != "" {
			steps = strings.ReplaceAll(steps, p.Asked, "as someone")
		}
	}
	return fmt.Sprintf("%q", []string{e.Title, e.Severity, e.Status(), e.Impact, steps, e.Fix})
}

// add adds a repeat, without an observation that the section has made already.
func (s *Section) add(repeat Entry) {
	repeat = repeat.abridged(s.Entry)
	if s.observations[repeat.Observed] {
		repeat.Observed = ""
	}
	s.observations[repeat.Observed] = true
	s.Repeats = append(s.Repeats, repeat)
}

// abridged leaves out the proof of a retest that the entry shares with its section.
func (e Entry) abridged(section Entry) Entry {
	if len(e.Proofs) > 1 {
		needed := append(e.cited(e.Observed), e.Proofs[0].Exchange)
		if last := len(e.Retests) - 1; last >= 0 && !slices.Contains(section.Retests, e.Retests[last]) {
			needed = append(needed, e.Retests[last].Exchange)
		}
		e.Proofs = slices.DeleteFunc(slices.Clone(e.Proofs), func(p evidence.Proof) bool {
			return !slices.Contains(needed, p.Exchange)
		})
	}
	return e
}

// Placeholders returns the variables that the commands of the section need, each once.
func (s Section) Placeholders() []evidence.Placeholder {
	all := Entry{Proofs: slices.Clone(s.Proofs)}
	for _, e := range s.Repeats {
		all.Proofs = append(all.Proofs, e.Proofs...)
	}
	return all.Placeholders()
}
