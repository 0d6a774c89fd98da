package page

import (
	"slices"
	"strings"

	"belay/privacy"
)

// A section is one part's share of the overview.
type section struct {
	part   Part
	weight int // its claim on the budget, if not all sections fit
	lines  []line
	shown  []privacy.Clean // the first of the lines
}

func (s *section) size() int {
	if len(s.lines) == 0 {
		return 0
	}
	bytes := size(heading(s.part)) + size(s.shown...)
	if len(s.shown) < len(s.lines) {
		bytes += noteRoom
	}
	return bytes
}

func (v *viewer) overview() privacy.Clean {
	var head privacy.Clean
	if !v.title.empty() {
		head = v.render(newLine(privacy.Fixed("Title: ")).with(v.clipped(v.title, briefValue*2)...))
	}
	foot := privacy.Join(v.minorNote(), v.frameNote(), v.unreadNote())
	sections := v.sections(v.Budget - size(head, foot))
	all := []privacy.Clean{head}
	for _, s := range sections {
		if len(s.lines) == 0 {
			continue
		}
		all = append(append(all, heading(s.part)), s.shown...)
		if len(s.shown) < len(s.lines) {
			all = append(all, v.restNote(s))
		}
	}
	if len(v.blocks)+len(v.forms) == 0 {
		return privacy.Join(privacy.Join(all...), foot, privacy.Fixed("[no text and no forms]\n"))
	}
	return privacy.Join(append(all, foot)...)
}

// sections returns the overview's sections, which together fit in room.
func (v *viewer) sections(room int) []*section {
	text := &section{part: Text, weight: 8, lines: v.textLines(false)}
	forms := &section{part: Forms, weight: 20, lines: v.formLines(inBrief)}
	all := []*section{text, forms}
	depth := inBrief
	if len(v.blocks) < 5 { // the shell of an application, whose scripts and data are all that there is to read
		depth = inDetail
		room -= len("[no text and no forms]\n")
	}
	given := v.targetsInText()
	for _, part := range []Part{Links, Scripts, Comments, Data} {
		listed := func(it *item) bool {
			return it.part == part && !it.inFrame && !it.inText && !it.minor && !v.repeats(it, given)
		}
		all = append(all, &section{part: part, weight: 3, lines: v.itemLines(depth, listed)})
	}
	v.fit(all, room)
	if len(text.shown) < len(text.lines) {
		text.lines = v.foldLists(text.lines)
		v.fit(all, room)
	}
	if len(forms.shown) < len(forms.lines) {
		forms.lines = v.formLines(namesOnly)
		v.fit(all, room)
	}
	return all
}

func (v *viewer) targetsInText() map[string]bool {
	given := map[string]bool{}
	for _, it := range v.items {
		if it.inText && !it.inFrame {
			given[v.at(it.value)] = true
		}
	}
	return given
}

// repeats reports whether a data attribute, such as data-context, only holds an address that is given already.
// If not, it adds the address.
func (v *viewer) repeats(it *item, given map[string]bool) bool {
	name, address := v.lower(it.name), v.at(it.value)
	isPlain := strings.HasPrefix(name, "data-") && !strings.Contains(name, "hx-") && it.label.empty() && it.method.empty()
	repeated := it.part == Links && isPlain && given[address]
	given[address] = true
	return repeated
}

// fit shares room among the sections by weight. What one does not need goes to the others.
func (v *viewer) fit(sections []*section, room int) {
	weights := 0
	for _, s := range sections {
		s.shown = nil
		room -= s.size()
		weights += s.weight
	}
	byNeed := slices.Clone(sections)
	slices.SortStableFunc(byNeed, func(a, b *section) int { return estimate(a.lines)/a.weight - estimate(b.lines)/b.weight })
	for _, s := range byNeed {
		least := s.size()
		share := room * s.weight / weights
		s.shown = v.renderUpTo(s.lines, share+noteRoom)
		for len(s.shown) > 0 && s.size()-least > share {
			s.shown = s.shown[:len(s.shown)-1]
		}
		room -= s.size() - least
		weights -= s.weight
	}
}

// restNote says what did not fit of a section.
func (v *viewer) restNote(s *section) privacy.Clean {
	rest := s.lines[len(s.shown):]
	if s.part != Text {
		return v.moreNote(len(rest), s.part, 0)
	}
	last := rest[len(rest)-1]
	return v.moreNote(last.number+max(last.folded, 1)-rest[0].number, Text, rest[0].number)
}

// foldLists keeps only the first lines of each long list or table, so that what follows it has room.
func (v *viewer) foldLists(lines []line) (kept []line) {
	const long, first = 20, 8
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n].list == lines[0].list && lines[0].list != 0 {
			n++
		}
		if n < long || n == len(lines) {
			kept = append(kept, lines[:n]...)
		} else {
			note := newLine(privacy.Format("[%s more like these: %s]", privacy.Number(n-first), v.ask(Text, lines[first].number)))
			note.number, note.folded = lines[first].number, n-first
			kept = append(append(kept, lines[:first]...), note)
		}
		lines = lines[n:]
	}
	return kept
}

// minorNote counts what only a part lists.
func (v *viewer) minorNote() privacy.Clean {
	count := map[Part]int{}
	for _, it := range v.items {
		if it.minor && !it.inFrame {
			count[it.part]++
		}
	}
	var notes privacy.Clean
	if n := count[Links]; n > 0 {
		notes = privacy.Format("[%s images, styles and anchors: %s]\n", privacy.Number(n), v.ask(Links, 0))
	}
	if n := count[Data]; n > 0 {
		notes = privacy.Format("%s[%s data attributes and meta tags: %s]\n", notes, privacy.Number(n), v.ask(Data, 0))
	}
	return notes
}
