package privacy

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	"belay/privacy/internal/known"
)

// A savedText is a tool's result in one mode, as a saved chat stores it.
//
// A chat keeps most of its parts unredacted, and redacts them again when the mode, the salt or the known values
// change. A tool cannot be run again to remake its result. So the result is saved already redacted, in all three modes,
// with its stand-ins, the ranges that a model had a part in, and the text beside each cut. Loading renews the stand-ins
// and hides what was learned since, as far as each range's policy allows. A new tool needs to do nothing for this.
//
// Package gob stores the names of fields. So do not rename those of savedText, segment, savedPolicy, Hidden,
// Sighting, Place, Suspect or httpmsg.Target.
type savedText struct {
	Stretches []segment
	Origins   []savedPolicy // the first is the zero policy
	Suspects  []Suspect
	// Rules is the RulesVersion that the text was redacted with, and KeptPersonal says that it holds personal data.
	Rules        int
	KeptPersonal bool
}

// A segment is one stand-in, or some text between stand-ins that has one policy.
type segment struct {
	Text   string
	Hidden *Hidden // set for a stand-in
	Origin int     // the index of its policy
	// Before and After are what a cut removed from beside it. They let a value that runs through the cut be found.
	Before, After string
}

// A savedPolicy is a guessPolicy under the field names that are stored.
type savedPolicy struct {
	Treatment                     handling
	Stamp                         string
	Derived, Blind, RealHosts     bool
	Base, Spared, Looser, Legible string
	Own                           bool // the model wrote the text; set only by releases that stored no Treatment
}

// savePolicy leaves out what other chats wrote, since that must be gone when those chats are deleted. With nothing to
// compare, any part of the text may be a quotation. So a value that is hidden later is hidden with all words of its shape.
func savePolicy(p guessPolicy) savedPolicy {
	saved := savedPolicy{
		Treatment: p.handling, Stamp: p.provenance, Derived: p.fromModel, Blind: p.uniform, RealHosts: p.realHosts,
		Base: p.base, Legible: p.readable,
	}
	if !p.fromAnyChat {
		saved.Spared, saved.Looser = p.written, p.writtenLooser
	}
	return saved
}

// load returns the policy. One that was saved with no handling gets the handling that
// hides the most without revealing where a value stood.
func (s savedPolicy) load() guessPolicy {
	p := guessPolicy{
		handling: s.Treatment, provenance: s.Stamp, fromModel: s.Derived, uniform: s.Blind, realHosts: s.RealHosts,
		base: s.Base, written: s.Spared, writtenLooser: s.Looser, readable: s.Legible,
	}
	if s != (savedPolicy{}) && s.Treatment == hideInPlace && s.Stamp == "" {
		p.handling = keepRecordedGuesses
		p.fromModel = s.Derived || s.Own
	}
	return p
}

// MarshalResult calls render in each mode, and encodes the texts for UnmarshalResult.
// The data holds the hidden values too, so it must be protected like the traffic itself.
func (r *Redactor) MarshalResult(render func(*Redactor) (Clean, error)) ([]byte, error) {
	var modes [Off + 1]savedText
	for mode := Strict; mode <= Off; mode++ {
		text, err := render(r.In(mode))
		if err != nil {
			return nil, err
		}
		segments, policies := segmentsOf(text)
		modes[mode] = savedText{Stretches: segments, Suspects: suspectsToSave(text), Rules: RulesVersion, KeptPersonal: r.keepPersonal}
		for _, policy := range policies {
			modes[mode].Origins = append(modes[mode].Origins, savePolicy(policy))
		}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(modes)
	return data.Bytes(), err
}

// segmentsOf splits a text at its stand-ins, its cuts and its changes of policy. The first policy is the zero one.
func segmentsOf(c Clean) ([]segment, []guessPolicy) {
	bounds := segmentBounds(c)
	segments, policies := make([]segment, len(bounds)-1), []guessPolicy{{}}
	for i := range segments {
		segments[i].Text = c.text[bounds[i]:bounds[i+1]]
	}
	for _, m := range c.marks {
		first, _ := slices.BinarySearch(bounds, m.start)
		end, _ := slices.BinarySearch(bounds, m.end)
		switch {
		case m.before != "":
			segments[first].Before = m.before
		case m.after != "":
			segments[end-1].After = m.after
		case m.hidden != nil:
			for i := first; i < end; i++ {
				segments[i].Hidden = m.hidden
			}
		case m.policy != nil:
			if !slices.Contains(policies, *m.policy) {
				policies = append(policies, *m.policy)
			}
			for i := first; i < end; i++ {
				segments[i].Origin = slices.Index(policies, *m.policy)
			}
		}
	}
	return segments, policies
}

// segmentBounds returns the offsets at which segments start and end, in order.
func segmentBounds(c Clean) []int {
	bounds := []int{0, len(c.text)}
	for _, m := range c.marks {
		switch {
		case m.before != "":
			bounds = append(bounds, m.start)
		case m.after != "":
			bounds = append(bounds, m.end)
		case m.suspect == nil:
			bounds = append(bounds, m.start, m.end)
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds)
}

// suspectsToSave returns as much of each suspect as the text holds, unless a cut has left too little to look for.
func suspectsToSave(c Clean) (all []Suspect) {
	for _, m := range c.marks {
		if m.suspect != nil && m.end-m.start >= known.Shortest {
			all = append(all, Suspect{Value: c.text[m.start:m.end], Before: m.suspect.Before})
		}
	}
	return all
}

// UnmarshalResult returns the saved result of a call as it must be shown now: in this mode,
// with stand-ins under this salt, and without the values and patterns that were learned since.
func (r *Redactor) UnmarshalResult(data []byte, call ModelText) (Clean, error) {
	var modes [Off + 1]savedText
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&modes); err != nil {
		return Clean{}, fmt.Errorf("a saved text is damaged: %w", err)
	}
	saved := modes[r.mode]
	parts := make([]Clean, len(saved.Stretches))
	byPolicy := make([][]int, len(saved.Origins)) // the indexes of the segments to redact again
	for i, s := range saved.Stretches {
		switch policy := saved.Origins[s.Origin]; {
		case s.Hidden != nil:
			parts[i] = renewStandIn(r.keys, s.Text, *s.Hidden)
		case policy.Treatment == hideNothing:
			parts[i] = Clean{text: s.Text}.withPolicy(policy.load())
		default:
			byPolicy[s.Origin] = append(byPolicy[s.Origin], i)
		}
	}
	for policy, indexes := range byPolicy {
		pieces := make([]piece, len(indexes))
		for n, i := range indexes {
			pieces[n] = saved.Stretches[i].piece()
		}
		p := newGuardedPass(r, saved.Origins[policy].load().forReader(r, call))
		p.rules = p.rules && saved.lacksRulesOf(r) && !p.guard.policy.fromModel
		for n, part := range p.clean(pieces) {
			parts[indexes[n]] = part
		}
	}
	c := r.HideJoined(Join(parts...))
	markSavedSuspects(&c, saved.Suspects)
	return c, nil
}

// lacksRulesOf reports whether r has rules that were not applied before the text was saved.
func (s savedText) lacksRulesOf(r *Redactor) bool {
	return s.Rules < RulesVersion || s.KeptPersonal && !r.keepPersonal
}

func (s segment) piece() piece {
	return piece{text: []byte(s.Before + s.Text + s.After), contextBefore: len(s.Before), contextAfter: len(s.After)}
}

// renewStandIn returns a saved stand-in under the current keys. A cut may have left only part of it in text.
func renewStandIn(keys Keys, text string, hidden Hidden) Clean {
	if handle := keys.Handle(hidden.Sighting); hidden.Handle != "" && hidden.Handle != handle {
		hidden.StandIn = strings.Replace(hidden.StandIn, hidden.Handle, handle, 1)
		hidden.Handle = handle
		text = hidden.StandIn
	}
	return Clean{text: text, marks: []mark{{end: len(text), hidden: &hidden}}}
}

// markSavedSuspects marks the suspects that have not been hidden since the text was saved.
func markSavedSuspects(c *Clean, suspects []Suspect) {
	done := map[string]bool{}
	for _, s := range suspects {
		if done[s.Value] {
			continue
		}
		done[s.Value] = true
		for at := 0; ; {
			i := strings.Index(c.text[at:], s.Value)
			if i < 0 {
				break
			}
			at += i + len(s.Value)
			c.marks = append(c.marks, mark{start: at - len(s.Value), end: at, suspect: &s})
		}
	}
}
