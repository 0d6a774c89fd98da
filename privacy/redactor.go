package privacy

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"

	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/shape"
)

// Options configure a Redactor.
type Options struct {
	Mode     Mode
	Salt     []byte   // keys the host aliases and the handles
	Patterns []string // regular expressions, hidden in every mode
	// KeepPersonal leaves personal data as it is.
	KeepPersonal bool
	// Known is an engagement's secrets and hosts. Only with it do markers carry handles and the tripwire run.
	Known *Known
}

// Redactor hides secrets. It is safe for concurrent use. The package comment says which method suits which text.
type Redactor struct {
	mode          Mode
	keepPersonal  bool
	keys          Keys
	patterns      []*regexp.Regexp
	patternShapes []shape.Shape
	known         *Known // may be nil
	ownRequest    bool   // see ForResultOf
}

// New checks the options and returns a Redactor.
func New(o Options) (*Redactor, error) {
	if o.Mode < Strict || o.Mode > Off {
		return nil, errMode
	}
	r := &Redactor{mode: o.Mode, keepPersonal: o.KeepPersonal, keys: NewKeys(slices.Clone(o.Salt)), known: o.Known}
	for i, pattern := range o.Patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("privacy.patterns entry %d is not a usable pattern; "+
				"write a Go regular expression in 'single quotes', without lookaround", i+1)
		}
		if compiled.MatchString("") {
			return nil, fmt.Errorf("privacy.patterns entry %d matches empty text; make it match at least one character", i+1)
		}
		widened, err := shape.OfPattern(pattern)
		if err != nil {
			return nil, fmt.Errorf("privacy.patterns entry %d is too large; split it into several", i+1)
		}
		r.patterns = append(r.patterns, compiled)
		r.patternShapes = append(r.patternShapes, widened)
	}
	return r, nil
}

// Mode returns the mode.
func (r *Redactor) Mode() Mode { return r.mode }

// KeepsPersonal reports whether the settings leave personal data as it is.
func (r *Redactor) KeepsPersonal() bool { return r.keepPersonal }

// In returns the same redactor in another mode.
func (r *Redactor) In(mode Mode) *Redactor {
	other := *r
	other.mode = min(max(mode, Strict), Off)
	return &other
}

// Text redacts a text that no model had a part in. The bodies of raw HTTP messages are unpacked first.
func (r *Redactor) Text(s string) Clean { return newPass(r).cleanText(s) }

// Copy is Text for input of any size. It writes to w as it goes, and its markers have no handles.
func (r *Redactor) Copy(w io.Writer, input []byte) error {
	out := bufio.NewWriterSize(w, 64<<10)
	newPass(r).stream(out, splitMessages(input))
	return out.Flush()
}

// Host returns a host's alias in Strict, and otherwise its name.
func (r *Redactor) Host(name string) Clean {
	if r.mode != Strict || name == "" {
		return hideCustomValues(r, name)
	}
	whole := detect.Span{End: int32(len(name)), Kind: detect.Host}
	text := []byte(name)
	return newPass(r).writer().clean(&piece{text: text, top: layer{text: text}}, slices.Values([]detect.Span{whole}))
}

// hideCustomValues hides only the tester's patterns and the values that the tester hid.
func hideCustomValues(r *Redactor, s string) Clean {
	p := newPass(r)
	p.rules = false
	p.search = known.Search{}
	return p.clean([]piece{{text: []byte(s)}})[0]
}
