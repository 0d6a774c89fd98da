package judge

// A frame is what nearly every page has for one viewer: the menus, the footer and the name in the corner.
type frame struct {
	pages  set          // their addresses
	counts map[hash]int // the pages that have each phrase, by its key
}

func newFrame() *frame { return &frame{pages: set{}, counts: map[hash]int{}} }

// add counts the phrases of a page, unless one at that address has been counted.
func (f *frame) add(at hash, a *answer) {
	if !a.isPage || a.cut || a.redirected() || f.pages.has(at) {
		return
	}
	f.pages.add(at)
	counted := make(set, len(a.phrases))
	for _, p := range a.phrases {
		if key := p.key(); !counted.has(key) {
			counted.add(key)
			f.counts[key]++
		}
	}
}

// has reports whether a phrase is on at least two pages, and on three in four.
func (f *frame) has(p phrase) bool {
	count := f.counts[p.key()]
	return count >= 2 && 4*count >= 3*len(f.pages)
}
