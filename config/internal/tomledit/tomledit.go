// Package tomledit changes single keys of a valid settings file, and keeps every other byte.
package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"belay/internal/lazyregexp"
)

var (
	bareKey   = lazyregexp.New(`^[\w-]+$`)
	escapable = lazyregexp.New(`["\\\x00-\x1f\x7f]`)
	comma     = lazyregexp.New(`^(\s|#.*)*,[ \t]*`)
	lineEnd   = lazyregexp.New(`\r?\n|$`)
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
	d.text = string(text)
	if err != nil || len(text) > 0 && !bytes.Equal(d.Bytes(), data) {
		return nil, errors.New("the text has broken characters; save it as UTF-8")
	}
	if strings.Contains(d.text, "\r\n") {
		d.newline = "\r\n"
	}
	return d, nil
}

// Bytes returns the file in the encoding that it came in.
func (d *Document) Bytes() []byte {
	data, _ := d.encoding.NewEncoder().Bytes([]byte(d.text)) // each of these encodings can write any text
	return data
}

// Set gives a string value to a key, which must be absent or have a string value already.
func (d *Document) Set(path []string, value string) {
	x := indexOf(d.text)
	found := x.find(path)
	for _, p := range found {
		d.splice(p.value, p.end, quote(value))
	}
	if len(found) > 0 {
		return
	}
	parent := path[:len(path)-1]
	t := x.innermostTable(path)
	line := dotted(path[len(t.path):]) + " = " + quote(value)
	switch {
	case t.inline && t.empty:
		d.splice(t.end, t.end, line)
	case t.inline:
		d.splice(t.end, t.end, ", "+line)
	case len(t.path) < len(parent) && !slices.ContainsFunc(x.pairs, func(p pair) bool { return hasPrefix(p.path, parent) }):
		if !strings.HasSuffix(d.text, "\n") {
			d.text += d.newline
		}
		d.text += d.newline + "[" + dotted(parent) + "]" + d.newline
		d.Set(path, value)
	case t.end == 0:
		d.splice(0, 0, line+d.newline)
	default:
		at := t.end + lineEnd().FindStringIndex(d.text[t.end:])[0]
		d.splice(at, at, d.newline+line)
	}
}

// Remove takes a key out, with its line if nothing else is on it.
func (d *Document) Remove(path []string) {
	for _, p := range indexOf(d.text).find(path) {
		before, after := strings.TrimRight(d.text[:p.start], " \t"), d.text[p.end:]
		if p.inline {
			d.splice(p.start, p.end+len(comma().FindString(after)), "")
		} else if rest, alone := strings.CutPrefix(after, d.newline); alone {
			d.text = before + rest
		} else {
			d.splice(p.start, p.end, "")
		}
	}
}

func (d *Document) splice(start, end int, text string) { d.text = d.text[:start] + text + d.text[end:] }

// find returns the pairs at a path, last first, so that editing one does not move those that are still to be edited.
func (x index) find(path []string) (found []pair) {
	for _, p := range slices.Backward(x.pairs) {
		if len(p.path) == len(path) && hasPrefix(p.path, path) {
			found = append(found, p)
		}
	}
	return found
}

// innermostTable returns the innermost table that a path lies in.
func (x index) innermostTable(path []string) *table {
	best := x.tables[0]
	for _, t := range x.tables {
		if len(t.path) > len(best.path) && hasPrefix(path, t.path) {
			best = t
		}
	}
	return best
}

// hasPrefix compares paths as the settings are read: letter case counts only in names that the tester chose, which are
// the second and fourth part of a key under [backends] or [mcp].
func hasPrefix(path, prefix []string) bool {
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
		if !bareKey().MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func quote(s string) string {
	return `"` + escapable().ReplaceAllStringFunc(s, func(c string) string { return fmt.Sprintf(`\u%04X`, c[0]) }) + `"`
}

// A pair is a key with its value. The numbers are offsets in the text.
type pair struct {
	path              []string
	start, value, end int // value is known only for a string
	inline            bool
}

// A table is the root, a [header] or an {inline table}.
type table struct {
	path          []string
	end           int // the end of its last pair or, if it is empty, of what opens it
	inline, empty bool
}

// An index lists where the pairs and tables of a document are.
type index struct {
	pairs  []pair
	tables []*table
}

func indexOf(text string) index {
	section := &table{empty: true}
	x := index{tables: []*table{section}}
	var parser unstable.Parser
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			x.add(section, node)
		} else {
			section = &table{empty: true}
			section.path, section.end = keyOf(node)
			x.tables = append(x.tables, section)
		}
	}
	return x
}

func (x *index) add(to *table, node *unstable.Node) {
	key, _ := keyOf(node)
	value := node.Value()
	p := pair{
		path: slices.Concat(to.path, key), inline: to.inline,
		start: int(node.Raw.Offset), value: int(value.Raw.Offset), end: endOf(node),
	}
	x.pairs = append(x.pairs, p)
	to.end = p.end
	to.empty = false
	if value.Kind == unstable.InlineTable {
		inner := &table{path: p.path, end: p.value + len("{"), inline: true, empty: true}
		x.tables = append(x.tables, inner)
		for children := value.Children(); children.Next(); {
			x.add(inner, children.Node())
		}
	}
}

func keyOf(node *unstable.Node) (key []string, end int) {
	for parts := node.Key(); parts.Next(); {
		key = append(key, string(parts.Node().Data))
		end = endOf(parts.Node())
	}
	return key, end
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }
