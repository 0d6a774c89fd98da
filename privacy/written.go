package privacy

import (
	"crypto"
	_ "crypto/md5"    // for Digest
	_ "crypto/sha1"   // likewise
	_ "crypto/sha512" // likewise
	"encoding/hex"
	"io"
	"maps"
	"regexp"
	"strings"

	"belay/internal/httpmsg"
)

// Draft stamps a text that was made from a call, so that it can be kept or sent and come back to any chat.
func (r *Redactor) Draft(text string, call Words) httpmsg.Draft {
	return r.Edited(httpmsg.Draft{}, text, call)
}

// Edited is Draft for a text that is an edit of another. What was no guess in the earlier one does not become one.
func (r *Redactor) Edited(earlier httpmsg.Draft, text string, call Words) httpmsg.Draft {
	s, was := stamp{mode: call.stamp.mode, inherited: earlier.Text != ""}, parseStamp(earlier.Stamp)
	s.guesses, s.lookAlikes = fingerprints{}, fingerprints{}
	if call.hasAuthor(r) {
		s.guesses, s.lookAlikes = call.author.guessesIn(text, r.In(s.mode)), call.author.lookAlikesIn(text, earlier.Base, r)
	}
	for value := range r.knownIn(earlier.Text) {
		if was.guesses[value] {
			s.guesses[value] = true
		} else {
			delete(s.guesses, value)
		}
	}
	maps.Copy(s.lookAlikes, was.lookAlikes)
	return httpmsg.Draft{Text: text, Stamp: s.String(), Base: earlier.Base}
}

// MayGuess reports whether an argument of a call could hold a hidden value, whether it does or not.
func (r *Redactor) MayGuess(argument string, call Words) bool {
	for candidate := range r.lookAlikesIn(argument) {
		if call.hasAuthor(r) && call.author.isNew(candidate) {
			return true
		}
	}
	return false
}

// Stored redacts a draft for any chat or client. The rules apply, with stand-ins that cannot be compared.
func (r *Redactor) Stored(d httpmsg.Draft) Clean {
	if d.Stamp == "" {
		return r.Text(d.Text)
	}
	o := origin{Treatment: byStamp, Stamp: d.Stamp, Base: d.Base, Derived: r.mode >= parseStamp(d.Stamp).mode}
	return r.passFor(o).cleanText(d.Text)
}

// Filed is Stored for a draft in which the real hosts have taken the place of their aliases. In Strict they all look alike.
func (r *Redactor) Filed(d httpmsg.Draft) Clean {
	if d.Stamp == "" {
		return r.Text(d.Text)
	}
	return r.passFor(origin{Treatment: byStamp, Stamp: d.Stamp, Derived: true, Blind: true, RealHosts: true}).cleanText(d.Text)
}

// Reflected is Text for one that may give back what models wrote, and confirms none of their guesses.
func (r *Redactor) Reflected(text string, written ...httpmsg.Draft) Clean {
	o := r.reflecting(written...)
	o.fromAnyChat = len(written) > 0
	return r.passFor(o).cleanText(text)
}

func (r *Redactor) reflecting(written ...httpmsg.Draft) origin {
	if len(written) == 0 {
		return origin{}
	}
	var spared, looser, base strings.Builder
	all := stamp{mode: r.mode, guesses: fingerprints{}, lookAlikes: fingerprints{}}
	for _, d := range written {
		s, to := parseStamp(d.Stamp), &spared
		if !r.ShowsDraft(d) {
			to = &looser
		}
		to.WriteString(d.Text + "\n")
		base.WriteString(d.Base)
		maps.Copy(all.guesses, s.guesses)
		maps.Copy(all.lookAlikes, s.lookAlikes)
	}
	return origin{Treatment: byStamp, Stamp: all.String(), Spared: spared.String(), Looser: looser.String(), Base: base.String()}
}

// resultOf returns the origin of a text that was made from a call's arguments.
func (r *Redactor) resultOf(call Words) origin {
	if !call.hasAuthor(r) {
		return origin{}
	}
	return origin{Treatment: leftAlone, Derived: r.mode >= call.stamp.mode}.readBy(call, r)
}

// readBy takes back what only the backend that wrote a call is allowed.
func (o origin) readBy(call Words, r *Redactor) origin {
	if call.isOwn(r) {
		return o
	}
	o.Legible = ""
	if o.Treatment == leftAlone || o.Treatment == quoted {
		o.Treatment, o.Stamp = byStamp, call.stamp.String()
	}
	return o
}

// Computed clears what a tool made from a call's arguments alone, for the chat of that call.
// Only known values that nobody could guess are hidden, unless the mode has tightened.
func (r *Redactor) Computed(text string, call Words) Clean {
	p := r.passFor(r.resultOf(call))
	p.rules = p.rules && !p.origin.Derived
	return p.cleanText(text)
}

// Objection clears what belay says against a call's arguments. It may quote them, and holds no raw traffic.
func (r *Redactor) Objection(text string, call Words) Clean {
	o := r.quoting(call)
	o.Derived = o.Spared != ""
	p := r.passFor(o)
	p.rules = p.rules && !o.Derived
	return p.cleanText(text)
}

// Quoting is Text for one that may quote a call's arguments, in the chat of that call.
func (r *Redactor) Quoting(text string, call Words) Clean {
	return r.passFor(r.quoting(call)).cleanText(text)
}

func (r *Redactor) quoting(call Words) origin {
	switch {
	case !call.hasAuthor(r):
		return origin{}
	case r.mode < call.stamp.mode:
		return origin{Treatment: quoted, Looser: call.text + "\n"}.readBy(call, r)
	}
	return origin{Treatment: quoted, Spared: call.text + "\n"}.readBy(call, r)
}

// Input says where the text that a tool was given came from, which decides what may be hidden in its result.
type Input struct {
	call      Words
	treatment treatment
	stamp     string
	legible   string
}

// Packed judges an argument whose encoding can keep a value from the redactor, such as base64 or gzip.
func (w Words) Packed(argument string) Input {
	input := Input{call: w, treatment: byShape, stamp: w.stamp.mode.String()}
	if w.author != nil && w.author.hasRead(strings.TrimRight(strings.TrimSpace(argument), "=")) {
		input.treatment = asTraffic
	}
	return input
}

// Escaped judges an argument with percent escapes. The words between those are the model's own.
func (w Words) Escaped(argument string) Input {
	input := w.Packed(argument)
	input.legible = percentEscape.ReplaceAllString(argument, " ") + " "
	return input
}

var percentEscape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// Plain is for an argument that is shown as it is.
func (w Words) Plain() Input { return Input{call: w, treatment: leftAlone} }

// Forwarded is for an argument that goes on to another model, as a draft.
func (w Words) Forwarded(d httpmsg.Draft) Input {
	return Input{call: w, treatment: byStamp, stamp: d.Stamp}
}

func (r *Redactor) decodedFrom(input Input) origin {
	o := r.resultOf(input.call)
	if input.treatment != leftAlone && input.call.hasAuthor(r) {
		o.Treatment, o.Stamp, o.Legible = input.treatment, input.stamp, input.legible
	}
	return o.readBy(input.call, r)
}

// Decoded clears what a decoder made of its input. The rules apply, with no handles, since one could be compared with another.
func (r *Redactor) Decoded(text string, input Input) Clean {
	return r.passFor(r.decodedFrom(input)).cleanText(text)
}

// Digest returns the hash of a text, in hex. No known value is matched in it: to
// hide a digest would confirm the guess that it was made from. It knows MD5, SHA-1 and SHA-2.
func Digest(algorithm crypto.Hash, content string) Clean {
	h := algorithm.New()
	_, _ = io.WriteString(h, content) // a hash takes every write
	return Clean{text: hex.EncodeToString(h.Sum(nil))}.from(origin{Treatment: untouched})
}
