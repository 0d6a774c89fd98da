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
	"belay/privacy/internal/known"
	"belay/privacy/internal/scan"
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
	base     string // see hidingAlso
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
		r.patterns = append(r.patterns, re)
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

// Reflected is Text for one that may give back what the model wrote, whose guesses it leaves alone.
func (r *Redactor) Reflected(s, written string) Clean {
	p := r.newPass()
	p.spare(written)
	return Join(p.clean(split([]byte(s)))...)
}

// Copy is Text for input of any size. It writes as it goes.
func (r *Redactor) Copy(w io.Writer, input []byte) error {
	out, p, pieces := bufio.NewWriterSize(w, 64<<10), r.newPass(), split(input)
	p.run(pieces, func(i int, spans spans) { p.stream(out, &pieces[i], spans) })
	return out.Flush()
}

// Exchange redacts an exchange's address, request and response together, so
// that what is found in one is hidden in the others.
func (r *Redactor) Exchange(x httpmsg.Exchange) (url, request, response Clean) {
	p := r.newPass()
	p.local.AddHost([]byte(x.Target.Host), true)
	written, err := ParseMode(x.Draft.Mode)
	if err != nil || r.mode < written {
		c := located(x, p.clean(piecesOf(x)))
		return Join(r.origin(x.Target), c[0]), Join(c[1], c[2]), Join(c[3], c[4])
	}
	// Redacting what the model wrote would tell it which of its guesses are right.
	p.spare(x.Draft.Text)
	c := located(x, p.clean(piecesOf(x)[3:]))
	own, path := r.hidingAlso(x.Draft.Base), httpmsg.Parse([]byte(x.Draft.Text)).Path()
	return Join(r.origin(x.Target), own.Computed(path, written)), own.Computed(x.Draft.Text, written), Join(c...)
}

// hidingAlso returns a redactor with a pattern for whatever has become a secret in a
// text since that was redacted. Those values came from the traffic, so they are no guesses.
func (r *Redactor) hidingAlso(redacted string) *Redactor {
	if redacted == "" {
		return r
	}
	other, seen := *r, map[string]bool{"": true}
	other.patterns, other.base = slices.Clone(r.patterns), redacted
	for _, hidden := range r.Text(redacted).Hidden() {
		if pattern := regexp.QuoteMeta(string([]rune(hidden.Spelling))); !seen[pattern] {
			seen[pattern], other.patterns = true, append(other.patterns, regexp.MustCompile(pattern))
		}
	}
	return &other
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
	return p.collect(&piece{text: []byte(name)}, slices.Values([]scan.Span{{End: int32(len(name)), Kind: scan.Host}}))
}

func (r *Redactor) patternsOnly(s string) Clean {
	p := r.newPass()
	p.rules, p.search = false, known.Search{}
	return p.clean([]piece{{text: []byte(s)}})[0]
}

// Own clears what the model itself wrote while the mode was writtenIn. It is
// left alone unless the mode has tightened, so that no guess is confirmed.
func (r *Redactor) Own(text string, writtenIn Mode) Clean {
	if r.mode < writtenIn {
		return r.Text(text)
	}
	return Clean{text: text}.from(origin{Own: true})
}

// Computed clears text that was made from the model's own, by an encoder or as
// an error. Only custom patterns and known values that nobody could guess are hidden.
func (r *Redactor) Computed(text string, writtenIn Mode) Clean {
	return r.derived(text, writtenIn, false)
}

// Decoded is Computed for a decoder, which can uncover a secret's name. Such a
// value is hidden with no handle, since one could be compared with another.
func (r *Redactor) Decoded(text string, writtenIn Mode) Clean {
	return r.derived(text, writtenIn, true)
}

func (r *Redactor) derived(text string, writtenIn Mode, rules bool) Clean {
	if r.mode < writtenIn {
		return r.Text(text)
	}
	p := r.newPass()
	p.derive(rules)
	return p.clean([]piece{{text: []byte(text)}})[0]
}

func (p *pass) derive(rules bool) {
	p.derived, p.rules, p.search.Hosts = true, rules && p.rules, false
	if p.mode != Off {
		p.search.Secrets = known.Unguessable
	}
}
