package page

// An Inline is the content of a script or the value of an attribute, which may hold JSON.
type Inline struct {
	Start, End  int // in the body
	InAttribute bool
}

// Inlines returns the places in a body where it may keep an application's state.
func Inlines(body string, isXML bool) (all []Inline) {
	d := parse(body, isXML)
	for _, it := range d.items {
		if it.mayHoldJSON() {
			all = append(all, it.inlined())
		}
	}
	return all
}

func (it *item) mayHoldJSON() bool { return it.kind == inline || it.kind == named && it.part == Data }

func (it *item) inlined() Inline { return Inline{it.value.start, it.value.end, it.kind == named} }
