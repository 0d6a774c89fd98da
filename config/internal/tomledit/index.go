package tomledit

import (
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A pair is a key with its value. The numbers are offsets in the text.
type pair struct {
	path              []string
	start, value, end int // value is known only for a text
	inline            bool
}

// A table is the root, a [header] or an {inline table}.
type table struct {
	path          []string
	end           int // of its last pair, or else of what opens it
	inline, empty bool
}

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
	p := pair{slices.Concat(to.path, key), int(node.Raw.Offset), int(value.Raw.Offset), endOf(node), to.inline}
	x.pairs, to.end, to.empty = append(x.pairs, p), p.end, false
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
		key, end = append(key, string(parts.Node().Data)), endOf(parts.Node())
	}
	return key, end
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }
