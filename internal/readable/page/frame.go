package page

import (
	"hash/maphash"
	"slices"
	"strings"

	"belay/privacy"
)

// A Frame is what some pages of a site hold, from which a view learns what the site repeats: its navigation, its footer,
// its assets and its configuration. It keeps only hashes, and is safe for concurrent use.
type Frame struct {
	seed    maphash.Seed
	samples []sample
}

// A sample is the hashes of one page.
type sample struct {
	title   uint64
	holds   map[uint64]bool // blocks, items and lines of scripts
	content map[uint64]int  // the length of each block outside the navigation and the footer
	length  int             // of all the content
}

// LearnFrame reads other redacted pages of a site. It takes two of them to fold anything.
func LearnFrame(pages ...privacy.Clean) *Frame {
	f := &Frame{seed: maphash.MakeSeed()}
	for _, body := range pages {
		// Suspects are blanked, since folding a reflected guess at one would confirm it.
		f.samples = append(f.samples, f.sampleOf(parse(string(body.Searchable()), false)))
	}
	return f
}

func (f *Frame) sampleOf(d *document) sample {
	s := sample{title: maphash.String(f.seed, d.at(d.title)), holds: map[uint64]bool{}, content: map[uint64]int{}}
	for _, b := range d.blocks {
		key := f.blockKey(d, b)
		if !b.landmark && s.content[key] == 0 {
			s.content[key] = b.length
			s.length += b.length
		}
		s.holds[key] = true
	}
	for _, it := range d.items {
		s.holds[maphash.Comparable(f.seed, d.textOf(it))] = true
		for text := range strings.Lines(d.at(it.value)) {
			if it.kind != inline || len(s.holds) > mostEntries {
				break
			}
			s.holds[maphash.String(f.seed, strings.TrimFunc(text, isBlank))] = true
		}
	}
	return s
}

func (f *Frame) blockKey(d *document, b *block) uint64 {
	var h maphash.Hash
	h.SetSeed(f.seed)
	maphash.WriteComparable(&h, b.place)
	for _, r := range b.runs {
		maphash.WriteComparable(&h, d.at(r.span))
		switch {
		case r.link != nil:
			maphash.WriteComparable(&h, d.textOf(r.link))
		case r.form != nil:
			maphash.WriteComparable(&h, d.at(r.form.action))
		}
	}
	return h.Sum64()
}

// resembles reports whether two pages have much of their content in common, as one page has for two users.
func (s sample) resembles(other sample) bool {
	shared := 0
	for key, length := range s.content {
		if other.content[key] > 0 {
			shared += length
		}
	}
	either := s.length + other.length - shared
	return 2*shared >= either || s.title == other.title && 5*shared >= either
}

// witnesses are the samples that may say what the frame of one page is.
type witnesses struct {
	others []sample // they are not the page itself
	unlike []sample // they resemble neither the page nor each other
}

func (f *Frame) witnessesFor(page sample) (w witnesses) {
	for _, s := range f.samples {
		alike := s.resembles(page)
		if !alike || s.title != page.title {
			w.others = append(w.others, s)
		}
		if !alike && !slices.ContainsFunc(w.unlike, s.resembles) {
			w.unlike = append(w.unlike, s)
		}
	}
	return w
}

// repeat reports whether something belongs to the frame. In a landmark, two other pages must have it.
// Elsewhere it could be content, so at least two unlike pages must, and half of them.
func (w witnesses) repeat(key uint64, inLandmark bool) bool {
	samples, needed := w.unlike, max(2, (len(w.unlike)+1)/2)
	if inLandmark {
		samples, needed = w.others, 2
	}
	for _, s := range samples {
		if s.holds[key] {
			needed--
		}
	}
	return needed <= 0
}

// mark notes in a document what belongs to the frame.
func (f *Frame) mark(d *document) {
	if f == nil || len(f.samples) < 2 {
		return
	}
	w := f.witnessesFor(f.sampleOf(d))
	for _, b := range d.blocks {
		b.inFrame = !b.alert && w.repeat(f.blockKey(d, b), b.landmark)
	}
	keepStrayBlocks(d.blocks)
	for _, it := range d.items {
		it.inFrame = it.inText || !d.namesToken(it) && w.repeat(maphash.Comparable(f.seed, d.textOf(it)), it.landmark)
	}
	for _, b := range d.blocks {
		for _, r := range b.runs {
			if r.link != nil && !b.inFrame {
				r.link.inFrame = false
			}
		}
	}
	d.frameCode = func(line string) bool { return w.repeat(maphash.String(f.seed, line), false) }
}

// namesToken reports whether an item is such as the meta tag csrf-token, without which a form would seem to have no token.
func (d *document) namesToken(it *item) bool {
	name := d.lower(it.name)
	return it.part == Data && (strings.Contains(name, "csrf") || strings.Contains(name, "xsrf"))
}

// keepStrayBlocks takes out of the frame the few short lines, such as "Cancel", that other pages have by chance.
// It also does so for all lines if there would be no others.
func keepStrayBlocks(blocks []*block) {
	const leastLength = 120
	for start := 0; start < len(blocks); start++ {
		end, length := start, 0
		for ; end < len(blocks) && blocks[end].inFrame; end++ {
			length += blocks[end].length
		}
		for _, b := range blocks[start:end] {
			b.inFrame = b.landmark || length >= leastLength && end-start < len(blocks)
		}
		start = end
	}
}
