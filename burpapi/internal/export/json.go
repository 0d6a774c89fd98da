package export

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/rawjson"
	"belay/internal/scope"
)

// The outer levels of a JSON file are walked here, and only whole entries go
// to the JSON library. Its streaming decoder cannot go on after a bad entry,
// and holds a string whole however long it is.

// maxEntry allows for two messages at the limit, much grown by escapes.
const maxEntry = 8 * httpmsg.MaxSize

type jsonReader struct {
	*reader
	scratch sink
	entry   harEntry
	chrome  chromeWatch // of the current document
	known   bool        // HAR entries or a scope were found
}

// readJSON reads one document, or several that were joined.
func (r *reader) readJSON() error {
	j := jsonReader{reader: r}
	for {
		if err := j.document(); err != nil {
			return err
		}
		if !j.known {
			return errors.New("the JSON has neither a HAR's log.entries nor Burp's target.scope; " + formats)
		}
		if _, more := r.skipAny(space + "\x00\x1a"); !more {
			return nil
		}
		if !r.has("{") {
			return errCut
		}
	}
}

func (j *jsonReader) document() error {
	j.chrome = chromeWatch{}
	err := j.members(j.topMember)
	if j.chrome.stripped && !errors.Is(err, errStopped) {
		err = cmp.Or(j.send(Item{Advice: chromeAdvice}), err)
	}
	switch {
	case !errors.Is(err, errNotJSON):
		return err
	case j.known:
		return errCut
	}
	return errors.New("the file is not valid JSON; " + formats)
}

func (j *jsonReader) topMember(name string) error {
	switch {
	case name == "log" && j.has("{"):
		return j.members(j.logMember)
	case name == "target":
		return j.target()
	}
	return j.value(&sink{})
}

func (j *jsonReader) logMember(name string) error {
	if name == "creator" {
		j.scratch.reset(maxField)
		err := j.value(&j.scratch)
		j.chrome.isCreator = optional[harPair](j.scratch.data).Name == "WebInspector"
		return err
	}
	if name != "entries" || !j.take("[") {
		return j.value(&sink{})
	}
	j.known = true
	for {
		if j.skipAny(space + ","); j.take("]") {
			return nil
		}
		if err := j.readEntry(); err != nil {
			return err
		}
	}
}

func (j *jsonReader) target() error {
	j.scratch.reset(httpmsg.MaxSize)
	if err := j.value(&j.scratch); err != nil {
		return err
	}
	if !bytes.Contains(j.scratch.data, []byte(`"scope"`)) {
		return nil
	}
	kept, err := scope.KeepScope(slices.Concat([]byte(`{"target":`), j.scratch.data, []byte("}")))
	if err != nil {
		return err
	}
	j.known = true
	return j.send(Item{Scope: kept})
}

// members calls read at each value of the object that comes next.
func (s *source) members(read func(name string) error) error {
	s.take("{")
	var written sink
	for {
		s.skipAny(space + ",")
		if s.take("}") {
			return nil
		}
		written.reset(maxField)
		if !s.has(`"`) && len(s.peek(1)) > 0 {
			return errNotJSON
		}
		if err := s.value(&written); err != nil {
			return err
		}
		name, _, ok := rawjson.Cut(nil, written.data)
		if !ok {
			return errNotJSON
		}
		s.skipAny(space + ":")
		if err := read(string(name)); err != nil {
			return err
		}
	}
}

// smallValue takes the next JSON value unless it is longer than limit. The text
// is valid until the next read, and nil if the file ends or has no value there.
func (s *source) smallValue(limit int) (text []byte, small bool) {
	var f framer
	for size := 0; size <= limit; {
		b := s.peek(size + 1)
		n, done := f.scan(b[size:])
		if len(b) == size || size+n == 0 {
			return nil, true
		}
		size += n
		if done && size <= limit {
			s.skip(size)
			return b[:size], true
		}
	}
	return nil, false
}

// value moves the next JSON value to out, without checking its syntax.
func (s *source) value(out *sink) error { return s.valueFrom(framer{}, out) }

func (s *source) valueFrom(f framer, out *sink) error {
	for size := 0; ; {
		b := s.peek(1)
		n, done := f.scan(b)
		if size += n; len(b) == 0 || size == 0 {
			return errCut
		}
		if f.stringSize > maxEncoded {
			out.overflow()
		}
		out.add(b[:n])
		s.skip(n)
		if done {
			return nil
		}
	}
}

// framer finds where a JSON value ends.
type framer struct {
	depth      int
	inString   bool
	escaped    bool // the last piece ended in the middle of an escape
	stringSize int  // the least that the current string can decode to
}

// scan returns how much of the next piece belongs to the value.
func (f *framer) scan(b []byte) (n int, done bool) {
	for i := 0; i < len(b); i++ {
		if f.inString {
			if i = f.skipString(b, i); !f.inString && f.depth == 0 {
				return i + 1, true
			}
			continue
		}
		switch b[i] {
		case '"':
			f.inString, f.stringSize = true, 0
		case '{', '[':
			f.depth++
		case '}', ']':
			if f.depth == 0 {
				return i, true
			}
			if f.depth--; f.depth == 0 {
				return i + 1, true
			}
		case ',':
			if f.depth == 0 {
				return i, true
			}
		}
	}
	return len(b), false
}

// skipString returns the index of the closing quote, or one past the piece.
func (f *framer) skipString(b []byte, start int) int {
	i, escapes := start, 0
	if f.escaped {
		i++
	}
	for ; i < len(b) && b[i] != '"'; i++ {
		if b[i] == '\\' {
			i++
			escapes++
		}
	}
	f.inString, f.escaped = i >= len(b), i > len(b)
	f.stringSize += i - start - escapes*(len(`\u0000`)-1)
	return i
}
