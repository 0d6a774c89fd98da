// Package tomledit changes single keys of a valid settings file, and keeps every other byte.
package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var (
	bareKey   = regexp.MustCompile(`^[\w-]+$`)
	escapable = regexp.MustCompile(`["\\\x00-\x1f\x7f]`)
	comma     = regexp.MustCompile(`^(\s|#.*)*,[ \t]*`)
	lineEnd   = regexp.MustCompile(`\r?\n|$`)
)

// Document is a file under edit.
type Document struct {
	text, newline string
	encoding      encoding.Encoding
}

// Open reads UTF-8, or UTF-16 with a byte-order mark.
func Open(data []byte) (*Document, error) {
	d := &Document{newline: "\n", encoding: encoding.Nop}
	for mark, e := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(data, []byte(mark)) {
			d.encoding = e
		}
	}
	text, err := d.encoding.NewDecoder().Bytes(data)
	if d.text = string(text); err != nil || len(text) > 0 && !bytes.Equal(d.Bytes(), data) {
		return nil, errors.New("the text has broken characters; save it as UTF-8")
	}
	if strings.Contains(d.text, "\r\n") {
		d.newline = "\r\n"
	}
	return d, nil
}

// Bytes returns the file in the encoding that it came in.
func (d *Document) Bytes() []byte {
	data, _ := d.encoding.NewEncoder().Bytes([]byte(d.text)) // each of them can write any text
	return data
}

// Set gives a text to a key that has one or is absent.
func (d *Document) Set(path []string, value string) {
	x := indexOf(d.text)
	found := x.find(path)
	for _, p := range found {
		d.splice(p.value, p.end, quote(value))
	}
	if len(found) > 0 {
		return
	}
	parent, t := path[:len(path)-1], x.nearest(path)
	line := dotted(path[len(t.path):]) + " = " + quote(value)
	switch {
	case t.inline && t.empty:
		d.splice(t.end, t.end, line)
	case t.inline:
		d.splice(t.end, t.end, ", "+line)
	case len(t.path) < len(parent) && !slices.ContainsFunc(x.pairs, func(p pair) bool { return under(p.path, parent) }):
		if !strings.HasSuffix(d.text, "\n") {
			d.text += d.newline
		}
		d.text += d.newline + "[" + dotted(parent) + "]" + d.newline
		d.Set(path, value)
	case t.end == 0:
		d.splice(0, 0, line+d.newline)
	default:
		at := t.end + lineEnd.FindStringIndex(d.text[t.end:])[0]
		d.splice(at, at, d.newline+line)
	}
}

// Remove takes a key out, with its line if nothing else is on it.
func (d *Document) Remove(path []string) {
	for _, p := range indexOf(d.text).find(path) {
		before, after := strings.TrimRight(d.text[:p.start], " \t"), d.text[p.end:]
		if p.inline {
			d.splice(p.start, p.end+len(comma.FindString(after)), "")
		} else if rest, alone := strings.CutPrefix(after, d.newline); alone {
			d.text = before + rest
		} else {
			d.splice(p.start, p.end, "")
		}
	}
}

func (d *Document) splice(start, end int, text string) { d.text = d.text[:start] + text + d.text[end:] }

// find returns the pairs at a path, last first, so that an edit moves none that is still to come.
func (x index) find(path []string) (found []pair) {
	for _, p := range slices.Backward(x.pairs) {
		if len(p.path) == len(path) && under(p.path, path) {
			found = append(found, p)
		}
	}
	return found
}

// nearest returns the innermost table that a path lies in.
func (x index) nearest(path []string) *table {
	best := x.tables[0]
	for _, t := range x.tables {
		if len(t.path) > len(best.path) && under(path, t.path) {
			best = t
		}
	}
	return best
}

// under compares as the settings are read: letter case counts only in names that the
// tester chose, which are the second and fourth part of a key under [backends] or [mcp].
func under(path, prefix []string) bool {
	if len(path) < len(prefix) {
		return false
	}
	for i, part := range prefix {
		chosen := i%2 == 1 && (strings.EqualFold(path[0], "backends") || strings.EqualFold(path[0], "mcp"))
		if part != path[i] && (chosen || !strings.EqualFold(part, path[i])) {
			return false
		}
	}
	return true
}

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func quote(s string) string {
	return `"` + escapable.ReplaceAllStringFunc(s, func(c string) string { return fmt.Sprintf(`\u%04X`, c[0]) }) + `"`
}
