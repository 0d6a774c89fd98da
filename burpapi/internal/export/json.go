package export

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"belay/burpapi/internal/export/foreign"
	"belay/burpapi/internal/export/postman"
	"belay/internal/httpmsg"
	"belay/internal/rawjson"
	"belay/internal/scope"
)

// The outer levels of a JSON file are walked here, and only whole entries go
// to the JSON library. Its streaming decoder cannot go on after a bad entry,
// and holds a string whole however long it is.

// maxEntry allows for two messages at the limit, much grown by escapes.
const maxEntry = 8 * httpmsg.MaxSize

// maxOthers is how many of a document's members are kept to tell its format.
const maxOthers = 100

var errOtherJSON = errors.New("the JSON is neither a HAR, a Postman collection, an OpenAPI file " +
	"nor Burp's settings with a scope; " + formats)

type jsonReader struct {
	*reader
	scratch    cappedBuffer
	entry      harEntry
	chrome     sanitizedHARDetector // for the current document
	recognised bool                 // HAR entries, a collection, a definition or a scope were found
	others     map[string][]byte    // the document's other members; only those of a collection or a definition have a value
}

// readJSON reads one document, or several that were joined.
func (r *reader) readJSON() error {
	j := jsonReader{reader: r}
	for {
		if err := j.document(); err != nil {
			return err
		}
		if !j.recognised {
			return cmp.Or(foreign.ByMembers(slices.Collect(maps.Keys(j.others))), errOtherJSON)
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
	j.chrome = sanitizedHARDetector{}
	j.others = map[string][]byte{}
	err := j.members(j.topMember)
	if err == nil && postman.IsCollection(j.others) {
		j.recognised = true
		return j.readCollection(j.others)
	}
	if err == nil && !j.recognised && (j.others["openapi"] != nil || j.others["swagger"] != nil) {
		j.recognised = true
		return j.readJSONDefinition(j.others)
	}
	if j.chrome.marked && !errors.Is(err, errStopped) {
		err = cmp.Or(j.yieldItem(Item{Advice: chromeAdvice}), err)
	}
	switch {
	case !errors.Is(err, errNotJSON):
		return err
	case j.recognised:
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
	case postman.Reads(name) || isDefinitionMember(name):
		value := cappedBuffer{limit: maxDocument}
		err := j.value(&value)
		if value.over {
			return errDocumentTooLarge
		}
		j.others[name] = value.data
		return err
	case len(j.others) < maxOthers:
		j.others[name] = nil
	}
	return j.skipValue()
}

func (j *jsonReader) logMember(name string) error {
	if name == "creator" {
		j.scratch.reset(maxField)
		err := j.value(&j.scratch)
		j.chrome.isCreator = optional[harPair](j.scratch.data).Name == "WebInspector"
		return err
	}
	if name != "entries" || !j.skipPrefix("[") {
		return j.skipValue()
	}
	j.recognised = true
	for {
		j.skipAny(space + ",")
		if j.skipPrefix("]") {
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
	j.recognised = true
	return j.yieldItem(Item{Scope: kept})
}

// members calls read at each value of the object that comes next.
func (s *lookaheadReader) members(read func(name string) error) error {
	s.skipPrefix("{")
	var written cappedBuffer
	for {
		s.skipAny(space + ",")
		if s.skipPrefix("}") {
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
func (s *lookaheadReader) smallValue(limit int) (text []byte, small bool) {
	var f valueScanner
	for size := 0; size <= limit; {
		b := s.peek(size + 1)
		n, done := f.advance(b[size:])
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
func (s *lookaheadReader) value(out *cappedBuffer) error { return s.valueFrom(valueScanner{}, out) }

func (s *lookaheadReader) skipValue() error { return s.value(&cappedBuffer{}) }

func (s *lookaheadReader) valueFrom(f valueScanner, out *cappedBuffer) error {
	for size := 0; ; {
		b := s.peek(1)
		n, done := f.advance(b)
		size += n
		if len(b) == 0 || size == 0 {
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

// A valueScanner finds where a JSON value ends, in text that arrives in pieces.
type valueScanner struct {
	depth      int
	inString   bool
	escaped    bool // the last piece ended in the middle of an escape
	stringSize int  // the least that the current string can decode to
}

// advance returns how much of the next piece belongs to the value.
func (f *valueScanner) advance(b []byte) (n int, done bool) {
	for i := 0; i < len(b); i++ {
		if f.inString {
			i = f.skipString(b, i)
			if !f.inString && f.depth == 0 {
				return i + 1, true
			}
			continue
		}
		switch b[i] {
		case '"':
			f.inString = true
			f.stringSize = 0
		case '{', '[':
			f.depth++
		case '}', ']':
			if f.depth == 0 {
				return i, true
			}
			f.depth--
			if f.depth == 0 {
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
func (f *valueScanner) skipString(b []byte, start int) int {
	i := start
	escapes := 0
	if f.escaped {
		i++
	}
	for ; i < len(b) && b[i] != '"'; i++ {
		if b[i] == '\\' {
			i++
			escapes++
		}
	}
	f.inString = i >= len(b)
	f.escaped = i > len(b)
	f.stringSize += i - start - escapes*(len(`\u0000`)-1)
	return i
}
