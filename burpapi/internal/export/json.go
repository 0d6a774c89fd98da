package export

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"

	"belay/internal/httpmsg"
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
	known   bool // HAR entries or a scope were found
}

// readJSON reads one document, or several that were joined.
func (r *reader) readJSON() error {
	j := jsonReader{reader: r}
	for {
		if err := j.members(j.topMember); err != nil {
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
	if name != "entries" || !j.take("[") {
		return j.value(&sink{})
	}
	j.known = true
	for {
		if j.skipAny(space + ","); j.take("]") {
			return nil
		}
		j.scratch.reset(maxEntry)
		if err := j.value(&j.scratch); err != nil {
			return err
		}
		x, fault := j.exchange()
		if err := j.emitWith(Item{Messages: j.entry.socketMessages()}, x, fault); err != nil {
			return err
		}
	}
}

func (j *jsonReader) exchange() (httpmsg.Exchange, error) {
	if j.scratch.over {
		return httpmsg.Exchange{}, errTooLarge
	}
	if err := j.entry.decode(j.scratch.data); err != nil {
		return httpmsg.Exchange{}, err
	}
	return j.entry.exchange(j.clock)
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
func (j *jsonReader) members(read func(name string) error) error {
	j.take("{")
	for {
		if j.skipAny(space + ","); j.take("}") {
			return nil
		}
		j.scratch.reset(maxField)
		if err := j.value(&j.scratch); err != nil {
			return err
		}
		var name string
		if json.Unmarshal(j.scratch.data, &name, tolerant) != nil {
			if !j.known {
				return errors.New("the file is not valid JSON; " + formats)
			}
			return errCut
		}
		j.skipAny(space + ":")
		if err := read(name); err != nil {
			return err
		}
	}
}

// value moves the next JSON value to out, without checking its syntax.
func (s *source) value(out *sink) error {
	var f framer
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
