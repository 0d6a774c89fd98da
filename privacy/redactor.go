// Package privacy turns text into text that may be shown to a model, and puts
// the real values back into a request that the tester approves.
package privacy

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"

	"belay/internal/httpmsg"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

// Options configure a Redactor.
type Options struct {
	Mode     Mode
	Salt     []byte   // keys the host aliases and the handles
	Patterns []string // regular expressions, hidden in every mode
	// Known is an engagement's secrets and hosts. With it, markers carry
	// handles and the tripwire is set.
	Known *Known
}

// Redactor hides secrets. It is safe for concurrent use.
type Redactor struct {
	mode     Mode
	keys     Keys
	patterns []*regexp.Regexp
	known    *Known

	patternShapes []shape
	ownDraft      bool // see Answering
}

// New checks the options and returns a Redactor.
func New(o Options) (*Redactor, error) {
	if o.Mode < Strict || o.Mode > Off {
		return nil, errMode
	}
	r := &Redactor{mode: o.Mode, keys: NewKeys(slices.Clone(o.Salt)), known: o.Known}
	for i, p := range o.Patterns {
		re, err := regexp.Compile(p)
		if err != nil {
			return nil, fmt.Errorf("privacy.patterns entry %d is not a usable pattern; write a Go regular expression in 'single quotes', without lookaround", i+1)
		}
		if re.MatchString("") {
			return nil, fmt.Errorf("privacy.patterns entry %d matches empty text; make it match at least one character", i+1)
		}
		widened, err := shapeOfPattern(p)
		if err != nil {
			return nil, fmt.Errorf("privacy.patterns entry %d is too large; split it into several", i+1)
		}
		r.patterns, r.patternShapes = append(r.patterns, re), append(r.patternShapes, widened)
	}
	return r, nil
}

// Mode returns the mode.
func (r *Redactor) Mode() Mode { return r.mode }

// In returns the same redactor in another mode.
func (r *Redactor) In(mode Mode) *Redactor {
	other := *r
	other.mode = min(max(mode, Strict), Off)
	return &other
}

// Text redacts any text. The bodies of raw HTTP messages are unpacked first.
func (r *Redactor) Text(s string) Clean { return Join(r.newPass().clean(split([]byte(s)))...) }

// Copy is Text for input of any size. It writes as it goes.
func (r *Redactor) Copy(w io.Writer, input []byte) error {
	out, p, pieces := bufio.NewWriterSize(w, 64<<10), r.newPass(), split(input)
	p.run(pieces, func(i int, spans spans) { p.stream(out, &pieces[i], spans) })
	return out.Flush()
}

// Exchange redacts an exchange's address, request and response together, so
// that what is found in one is hidden in the others.
func (r *Redactor) Exchange(x httpmsg.Exchange) (url, request, response Clean) {
	p := r.passOver(x)
	if !r.ShowsDraft(x.Draft) {
		c := located(x, p.clean(piecesOf(x)))
		return Join(r.origin(x.Target), c[0]), Join(c[1], c[2]), Join(c[3], c[4])
	}
	// Redacting the bytes that were sent would tell the model which of its guesses are right.
	path, request := r.drafted(x.Draft)
	return Join(r.origin(x.Target), path), request, Join(located(x, p.clean(piecesOf(x)[3:]))...)
}

func located(x httpmsg.Exchange, texts []Clean) []Clean {
	for _, text := range texts {
		for _, m := range text.marks {
			if m.hidden != nil {
				m.hidden.locate(x)
			}
		}
	}
	return texts
}

func (r *Redactor) origin(t httpmsg.Target) Clean {
	host := r.Host(t.Host)
	if host.text == t.Host {
		return r.patternsOnly(t.URL(""))
	}
	t.Host = host.text
	return Join(Clean{text: t.Scheme() + "://"}, host, Clean{text: t.Authority()[len(t.Host):]})
}

// Host returns a host's alias in Strict, and otherwise its name.
func (r *Redactor) Host(name string) Clean {
	if r.mode != Strict || name == "" {
		return r.patternsOnly(name)
	}
	p := r.newPass()
	return p.collect(&piece{text: []byte(name)}, slices.Values([]detect.Span{{End: int32(len(name)), Kind: detect.Host}}))
}

func (r *Redactor) patternsOnly(s string) Clean {
	p := r.newPass()
	p.rules, p.search = false, known.Search{}
	return p.clean([]piece{{text: []byte(s)}})[0]
}
