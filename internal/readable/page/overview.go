package page

import (
	"iter"
	"math"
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
	if len(v.blocks) == 0 {
		foot = privacy.Join(privacy.Fixed("[the page has no text]\n"), foot)
	}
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
	}
	given := v.targetsInText()
	for _, part := range []Part{Links, Scripts, Comments, Data} {
		listed := func(it *item) bool {
			return it.part == part && !it.inFrame && !it.inText && !it.minor && !v.repeats(it, given)
		}
		all = append(all, &section{part: part, weight: 3, lines: v.itemLines(depth, listed)})
	}
	v.fit(all, room)
	for _, fold := range []func([]line) []line{v.foldHidden, v.foldLists} {
		if len(text.shown) < len(text.lines) {
			text.lines = fold(text.lines)
			v.fit(all, room)
		}
	}
	if len(forms.shown) < len(forms.lines) {
		forms.lines = v.formLines(namesOnly)
		v.fit(all, room)
	}
	if len(text.shown) < len(text.lines) {
		v.keepEnd(text)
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

// foldHidden folds each long stretch of hidden text, such as a closed help panel, so that the visible text has room.
func (v *viewer) foldHidden(lines []line) (kept []line) {
	for stretch := range stretches(lines, func(a, b line) bool { return a.hidden && b.hidden }) {
		if !stretch[0].hidden || estimate(stretch) < 3*noteRoom {
			kept = append(kept, stretch...)
		} else {
			kept = append(kept, v.foldNote(stretch, privacy.Fixed("hidden lines")))
		}
	}
	return kept
}

// foldLists keeps only the first lines of each long list or table, so that what follows it has room.
func (v *viewer) foldLists(lines []line) (kept []line) {
	const long, first = 20, 8
	last := lines[len(lines)-1].number
	for stretch := range stretches(lines, func(a, b line) bool { return a.list == b.list && a.folded+b.folded == 0 }) {
		// A list that is most of the page is what the page is about.
		isMain := len(stretch) > len(lines)/2 && last-stretch[len(stretch)-1].number < long
		if len(stretch) < long || isMain {
			kept = append(kept, stretch...)
		} else {
			kept = append(append(kept, stretch[:first]...), v.foldNote(stretch[first:], privacy.Fixed("more like these")))
		}
	}
	return kept
}

// keepEnd folds the middle of a text that does not fit, since a total, a pager or an error often stands last.
func (v *viewer) keepEnd(text *section) {
	room := size(text.shown...) / 10
	start := len(text.lines)
	for start > len(text.shown)+1 && size(v.render(text.lines[start-1])) <= room {
		start--
		room -= size(v.render(text.lines[start]))
	}
	if start == len(text.lines) {
		return
	}
	end := v.renderUpTo(text.lines[start:], math.MaxInt)
	first := v.renderUpTo(text.lines, size(text.shown...)-size(end...))
	note := v.moreNote(text.lines[start].number-text.lines[len(first)].number, Text, text.lines[len(first)].number)
	text.shown = slices.Concat(first, []privacy.Clean{note}, end)
	text.lines = slices.Concat(text.lines[:len(first)], []line{newLine(note)}, text.lines[start:])
}

// stretches splits lines wherever two neighbours do not belong together.
func stretches(lines []line, together func(a, b line) bool) iter.Seq[[]line] {
	return func(yield func([]line) bool) {
		start := 0
		for end := 1; end <= len(lines); end++ {
			if end < len(lines) && together(lines[end-1], lines[end]) {
				continue
			}
			if !yield(lines[start:end]) {
				return
			}
			start = end
		}
	}
}

func (v *viewer) foldNote(lines []line, what privacy.Clean) line {
	note := newLine(privacy.Format("[%s %s: %s]", privacy.Number(len(lines)), what, v.ask(Text, lines[0].number)))
	note.number, note.folded = lines[0].number, len(lines)
	return note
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
		notes = privacy.Format("[images, style sheets and anchors (%s): %s]\n", privacy.Number(n), v.ask(Links, 0))
	}
	if n := count[Data]; n > 0 {
		notes = privacy.Format("%s[other data attributes, styles and meta tags (%s): %s]\n", notes, privacy.Number(n), v.ask(Data, 0))
	}
	return notes
}
