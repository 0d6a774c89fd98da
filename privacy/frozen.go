package privacy

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"

	"belay/privacy/internal/known"
)

// An origin says that a model had a hand in a stretch of text, which limits
// what may be hidden there later without confirming a guess. The exported fields are stored.
type origin struct {
	Treatment treatment
	Stamp     string
	Derived   bool   // the text was made from what it wrote
	Blind     bool   // and its stand-ins must be all alike
	RealHosts bool   // yet it holds hosts that the model did not write
	Base      string // the captured text that it edited
	Spared    string // what it wrote, which the text may reflect
	Looser    string // likewise, but under a mode that showed it real secrets
	Legible   string // what could be read of a decoder's input without decoding it
	Own       bool   // it wrote the text; only in results saved before there were treatments

	fromAnyChat bool // Spared and Looser may come from other chats; not stored
}

// forStorage leaves out what other chats wrote, which must go when they are deleted. With nothing to
// compare, any part of the text may be an echo, so a value that is hidden later goes with all words of its shape.
func (o origin) forStorage() origin {
	if o.fromAnyChat {
		o.Spared, o.Looser, o.fromAnyChat = "", "", false
	}
	return o
}

func (o origin) written() string { return o.Spared + o.Looser }

// upgraded gives an origin that was saved with no treatment the one that hides the most without marking a place.
func (o origin) upgraded() origin {
	if o != (origin{}) && o.Treatment == asTraffic && o.Stamp == "" {
		o.Treatment, o.Derived = byStamp, o.Derived || o.Own
	}
	return o
}

func (c Clean) from(o origin) Clean {
	if o != (origin{}) && c.text != "" {
		c.marks = append(c.marks, mark{end: len(c.text), origin: &o})
	}
	return c
}

// frozen is a Clean as it is stored.
type frozen struct {
	Stretches []stretch
	Origins   []origin // the first is the zero one
	Suspects  []Suspect
}

// A stretch is one stand-in, or the text between two.
type stretch struct {
	Text   string
	Hidden *Hidden
	Origin int
	// What a cut took from beside it, by which a value that runs through the cut is known.
	Before, After string
}

// Freeze returns what render makes in each mode, for Thaw. It holds the hidden
// values too, so it must be kept like the traffic itself.
func (r *Redactor) Freeze(render func(*Redactor) (Clean, error)) ([]byte, error) {
	var modes [Off + 1]frozen
	for mode := Strict; mode <= Off; mode++ {
		text, err := render(r.In(mode))
		if err != nil {
			return nil, err
		}
		modes[mode] = text.freeze()
		for i, o := range modes[mode].Origins {
			modes[mode].Origins[i] = o.forStorage()
		}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(modes)
	return data.Bytes(), err
}

func (c Clean) freeze() frozen {
	f, cuts := frozen{Origins: []origin{{}}}, []int{0, len(c.text)}
	for _, m := range c.marks {
		switch held := c.text[m.start:m.end]; {
		case m.before != "":
			cuts = append(cuts, m.start)
		case m.after != "":
			cuts = append(cuts, m.end)
		case m.suspect == nil:
			cuts = append(cuts, m.start, m.end)
		case len(held) >= known.Shortest:
			f.Suspects = append(f.Suspects, Suspect{held, m.suspect.Before})
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	f.Stretches = make([]stretch, len(cuts)-1)
	for i := range f.Stretches {
		f.Stretches[i].Text = c.text[cuts[i]:cuts[i+1]]
	}
	for _, m := range c.marks {
		if i, _ := slices.BinarySearch(cuts, m.start); m.before != "" {
			f.Stretches[i].Before = m.before
		}
		if i, _ := slices.BinarySearch(cuts, m.end); m.after != "" {
			f.Stretches[i-1].After = m.after
		}
		if m.origin != nil && !slices.Contains(f.Origins, *m.origin) {
			f.Origins = append(f.Origins, *m.origin)
		}
		for i, _ := slices.BinarySearch(cuts, m.start); cuts[i] < m.end; i++ {
			switch s := &f.Stretches[i]; {
			case m.hidden != nil:
				s.Hidden = m.hidden
			case m.origin != nil:
				s.Origin = slices.Index(f.Origins, *m.origin)
			}
		}
	}
	return f
}

// Thaw returns a frozen text as it must be now: in this mode, with stand-ins
// under this salt, and without the values and patterns that were learned since.
// Call is the one that it is the result of.
func (r *Redactor) Thaw(data []byte, call Words) (Clean, error) {
	var modes [Off + 1]frozen
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&modes); err != nil {
		return Clean{}, fmt.Errorf("a saved text is damaged: %w", err)
	}
	f := modes[r.mode]
	parts := make([]Clean, len(f.Stretches))
	byOrigin := make([][]int, len(f.Origins))
	for i, s := range f.Stretches {
		switch o := f.Origins[s.Origin]; {
		case s.Hidden != nil:
			parts[i] = r.renewed(s.Text, *s.Hidden)
		case o.Treatment == untouched:
			parts[i] = Clean{text: s.Text}.from(o)
		default:
			byOrigin[s.Origin] = append(byOrigin[s.Origin], i)
		}
	}
	for origin, indexes := range byOrigin {
		pieces := make([]piece, len(indexes))
		for n, i := range indexes {
			pieces[n] = f.Stretches[i].piece()
		}
		p := r.passFor(f.Origins[origin].upgraded().readBy(call, r))
		p.rules = false // they have been through it
		for n, part := range p.clean(pieces) {
			parts[indexes[n]] = part
		}
	}
	c := Join(parts...)
	c.suspectAgain(f.Suspects)
	return c, nil
}

func (s stretch) piece() piece {
	return piece{text: []byte(s.Before + s.Text + s.After), before: len(s.Before), after: len(s.After)}
}

// renewed returns a stand-in under the current salt. A cut may have left only part of it in text.
func (r *Redactor) renewed(text string, hidden Hidden) Clean {
	if handle := r.keys.Handle(hidden.Sighting); hidden.Handle != "" && hidden.Handle != handle {
		hidden.StandIn, hidden.Handle = strings.Replace(hidden.StandIn, hidden.Handle, handle, 1), handle
		text = hidden.StandIn
	}
	return Clean{text, []mark{{end: len(text), hidden: &hidden}}}
}

// suspectAgain marks the suspects that have not been hidden meanwhile.
func (c *Clean) suspectAgain(suspects []Suspect) {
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
