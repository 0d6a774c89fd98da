package readable

import (
	"slices"
	"strconv"
	"strings"

	"belay/privacy"
)

type stepKind uint8

const (
	toIndex stepKind = iota
	toKey
	fromIndex  // [3:]
	everyChild // [*]
)

// A step is one of a path's. It points into the document, so that no path that a view shows repeats what a model wrote.
type step struct {
	kind  stepKind
	key   span // with its quotes
	index int
}

func (c child) step() step {
	if c.key.size() > 0 {
		return step{kind: toKey, key: c.key, index: c.index}
	}
	return step{index: c.index}
}

// spell writes a path as a.b[3]['c.d'], or $ for the whole document.
func (s *source) spell(path []step) privacy.Clean {
	const longestKey = 80
	e := s.excerpt()
	for _, st := range path {
		name := span{st.key.start + 1, st.key.end - 1}
		switch {
		case st.kind == everyChild:
			e.add(privacy.Fixed("[*]"))
		case st.kind == fromIndex:
			e.add(privacy.Format("[%s:]", privacy.Number(st.index)))
		case st.kind == toIndex || name.size() > longestKey || strings.Contains(s.at(name), `\`):
			e.add(privacy.Format("[%s]", privacy.Number(st.index)))
		case name.size() == 0 || strings.ContainsAny(s.at(name), ".[ "):
			e.add(privacy.Format("['%s']", s.slice(name)))
		case e.size > 0:
			e.add(privacy.Fixed("."), s.slice(name))
		default:
			e.copy(name)
		}
	}
	if e.size == 0 {
		return privacy.Fixed("$")
	}
	return e.result()
}

// A match is a value that a path leads to.
type match struct {
	value
	path []step
	fork int // how many steps all matches have in common, or -1 if the path names a single value
}

// A resolver follows a path through a document. It lets the document's keys decide where a step ends, so it takes
// a.b[3], $.a.b[3:9], /a/b/3, a['b'] and a[*].id,name alike, and keys that hold dots or slashes need no quotes.
type resolver struct {
	*source
	visit func(match)
	// pointer escapes a key as the path would, if that is a JSON pointer.
	pointer *strings.Replacer
	// The first value that had no child for the rest of the path.
	deadEnd match
	wanted  string
}

func (r *resolver) resolve(root value, at []step, path string) {
	if strings.HasPrefix(path, "/") || strings.HasPrefix(path, "#/") {
		path, r.pointer = strings.TrimPrefix(path, "#"), strings.NewReplacer("/", "~1", "~", "~0")
	}
	if rest, rooted := strings.CutPrefix(path, "$"); rooted && endsStep(rest) {
		path = rest
	}
	r.follow(match{value: root, path: slices.Clone(at), fork: -1}, path)
}

func endsStep(rest string) bool { return rest == "" || strings.IndexByte("./[", rest[0]) >= 0 }

func (m match) down(c child) match { return match{c.value, append(m.path, c.step()), m.fork} }

func (m match) forked() match {
	if m.fork < 0 {
		m.fork = len(m.path)
	}
	return m
}

func (r *resolver) follow(m match, path string) {
	const mostSteps = 40
	if c, rest, ok := r.member(m.value, path); ok && len(m.path) < mostSteps {
		r.follow(m.down(c), rest)
		return
	}
	name, rest := cutStep(path)
	switch {
	case strings.Trim(path, "./") == "":
		r.visit(m)
	case !m.isContainer() || len(m.path) >= mostSteps:
		r.miss(m, name)
	case strings.Trim(name, "-0123456789:* ") == "":
		r.followRange(m, name, rest)
	case m.kind == '[': // a key after an array means that key of each element
		r.followRange(m, "*", path)
	case strings.Contains(name, ","):
		for key := range strings.SplitSeq(strings.Trim(name, "{}"), ",") {
			if c, _, ok := r.member(m.value, strings.Trim(key, ` '"`)); ok {
				r.follow(m.forked().down(c), rest)
			}
		}
		r.miss(m, name)
	default:
		r.miss(m, strings.TrimLeft(path, "."))
	}
}

func (r *resolver) miss(m match, wanted string) {
	if r.deadEnd.size() == 0 {
		r.deadEnd, r.wanted = match{value: m.value, path: slices.Clone(m.path)}, wanted
	}
}

// member returns the member with the longest key that a path starts with.
func (r *resolver) member(v value, path string) (best child, rest string, ok bool) {
	if v.kind != '{' || path == "" {
		return best, "", false
	}
	var starts, closers []string
	forms := [][2]string{{"", ""}, {".", ""}, {"/", ""}, {"['", "']"}, {`["`, `"]`}, {"[", "]"}, {`."`, `"`}, {".['", "']"}}
	for _, form := range forms {
		if start, opened := strings.CutPrefix(path, form[0]); opened {
			starts, closers = append(starts, start), append(closers, form[1])
		}
	}
	searchable := r.searchable()
	for c := range r.children(v) {
		key := unquote(searchable[c.key.start:c.key.end])
		if r.pointer != nil {
			key = r.pointer.Replace(key)
		}
		for i, start := range starts {
			after, named := strings.CutPrefix(start, key)
			after, closed := strings.CutPrefix(after, closers[i])
			if named && closed && key+closers[i] != "" && endsStep(after) && (!ok || len(after) < len(rest)) {
				best, rest, ok = c, after, true
			}
		}
	}
	return best, rest, ok
}

// cutStep returns the first step of a path, without its punctuation.
func cutStep(path string) (name, rest string) {
	path = strings.TrimLeft(path, "./")
	if inside, bracketed := strings.CutPrefix(path, "["); bracketed {
		name, rest, _ = strings.Cut(inside, "]")
		return name, rest
	}
	end := strings.IndexAny(path+".", "./[")
	return path[:end], path[end:]
}

// bounds reads 3, -1, 3:9, 3: or *, among so many children.
func bounds(written string, count int) (from, to int, single bool) {
	position := func(text string, otherwise int) int {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		switch {
		case err != nil:
			return otherwise
		case n < 0:
			return max(count+n, 0)
		}
		return min(n, count)
	}
	first, last, isRange := strings.Cut(written, ":")
	if from := position(first, -1); !isRange && from >= 0 {
		return from, from + 1, true
	}
	return position(first, 0), position(last, count), false
}

// followRange follows children by their positions, which the members of an object have too.
func (r *resolver) followRange(m match, written, rest string) {
	from, to, single := bounds(written, r.count(m.value))
	asRun := !single && rest == "" && m.fork < 0
	run := value{kind: m.kind, isRun: true, firstIndex: from}
	for c := range r.children(m.value) {
		switch {
		case c.index < from || c.index >= to:
			continue
		case single:
			r.follow(m.down(c), rest)
		case !asRun:
			r.follow(m.forked().down(c), rest)
		}
		if c.index == from {
			run.start = c.from()
		}
		run.end = c.end
	}
	switch {
	case run.size() == 0:
		r.miss(m, "")
	case asRun:
		r.visit(match{run, m.path, m.fork})
	}
}

// showPath shows what a path leads to in a document, which itself stands at the given path.
func (b body) showPath(document value, at []step, w wish) (out output) {
	var only match
	count := 0
	r := resolver{source: b.source, visit: func(m match) {
		count++
		only = m
	}}
	r.resolve(document, at, w.path)
	switch {
	case count == 0:
		return b.showDeadEnd(r.deadEnd, r.wanted, w)
	case only.fork >= 0:
		return b.showMatches(func(visit func(match)) {
			r.visit = visit
			r.resolve(document, at, w.path)
		}, count, w)
	case !only.isContainer():
		b.again = privacy.Fixed("the same path with ")
		return b.showText(only.span, w)
	case w.from > 0:
		r.followRange(only, strconv.Itoa(w.from)+":", "")
		if count == 1 {
			return b.showDeadEnd(only, "", w)
		}
	}
	f := newFolder(b.source, only.path)
	f.asked = true
	f.write(only.value, b.roomFor(w))
	out.quote(f.result())
	b.noteFolds(&out, f, only.value)
	return out
}

// showMatches shows as many of the values that a path leads to as fit, each after the steps that set it apart.
func (b body) showMatches(each func(func(match)), count int, w wish) (out output) {
	room := b.roomFor(w)
	share := min(max(room/max(count-w.from, 1), briefElement), room/2)
	e := b.excerpt()
	seen, next := 0, w.from
	each(func(m match) {
		seen++
		if seen-1 != next {
			return
		}
		f := newFolder(b.source, nil)
		f.depth = oneLineDepth
		f.write(m.value, share)
		line := privacy.Format("%s %s\n", b.spell(m.path[m.fork:]), f.result())
		if e.size == 0 || e.size+length(line) <= room {
			e.add(line)
			next++
		}
	})
	out.quote(e.result())
	if next < count {
		out.note(privacy.Format("…(+%s values); the same path with from=%s reads on", privacy.Number(count-next), privacy.Number(next)))
	} else if e.size == 0 {
		out.note(privacy.Format("the path leads to only %s values", privacy.Number(count)))
	}
	return out
}

// showDeadEnd says what there is where a path went wrong. If some keys hold the word that was wanted, it lists only those.
func (b body) showDeadEnd(end match, wanted string, w wish) (out output) {
	const listRoom = 3000
	where := b.spell(end.path)
	if end.kind != '{' {
		what := privacy.Fixed("neither an object nor an array")
		if end.kind == '[' {
			what = privacy.Format("an array of %s items, from [0]", privacy.Number(b.count(end.value)))
		}
		out.note(privacy.Format("no such path: %s is %s", where, what))
		return out
	}
	word := strings.ToLower(strings.Trim(wanted, `/*[]'"`))
	room := min(b.roomFor(w), listRoom)
	what := privacy.Fixed("those with that word")
	keys, found := b.listKeys(end.value, word, room)
	if found == 0 {
		what = privacy.Fixed("they")
		keys, _ = b.listKeys(end.value, "", room)
	}
	out.note(privacy.Format("no such path: %s has %s keys, and %s are:", where, privacy.Number(b.count(end.value)), what))
	out.quote(keys)
	return out
}

// listKeys lists an object's keys that hold a word, and counts them.
func (s *source) listKeys(object value, word string, room int) (_ privacy.Clean, found int) {
	e := s.excerpt()
	unlisted := 0
	searchable := s.searchable()
	for c := range s.children(object) {
		if !strings.Contains(strings.ToLower(unquote(searchable[c.key.start:c.key.end])), word) {
			continue
		}
		found++
		if unlisted > 0 || e.size+c.key.size()+moreRoom > room {
			unlisted++
			continue
		}
		e.copy(c.key)
		e.add(privacy.Fixed(" "))
	}
	if unlisted > 0 {
		e.add(privacy.Format("…(+%s keys)", privacy.Number(unlisted)))
	}
	return e.result(), found
}
