package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend/wire"
)

// details puts OpenRouter's reasoning together again. It streams each block in
// fragments of one type and index, and a signature is valid only for the whole block.
type details struct {
	blocks []*detail
	latest map[detailKey]*detail
}

type detailKey struct{ kind, index string }

type detail struct {
	fields map[string]json.RawMessage
	joined map[string]*strings.Builder // the fields that come in pieces
}

func (d *details) add(raw json.RawMessage) {
	fragment := gjson.ParseBytes(raw)
	if !fragment.IsObject() {
		return
	}
	key := detailKey{fragment.Get("type").Str, fragment.Get("index").Raw}
	block := d.latest[key]
	if block == nil || !block.goesOnWith(fragment) || key.index == "" && block != d.blocks[len(d.blocks)-1] {
		block = &detail{fields: map[string]json.RawMessage{}, joined: map[string]*strings.Builder{}}
		if d.latest == nil {
			d.latest = map[detailKey]*detail{}
		}
		d.blocks, d.latest[key] = append(d.blocks, block), block
	}
	for name, value := range fragment.ForEach {
		block.set(name.Str, value)
	}
}

// goesOnWith tells blocks apart that share an index. A signature ends its text, and encrypted data with no index comes whole.
func (b *detail) goesOnWith(fragment gjson.Result) bool {
	has := func(name string) string { return gjson.ParseBytes(b.fields[name]).Str }
	switch id := fragment.Get("id").Str; {
	case id != "" && has("id") != "" && id != has("id"):
		return false
	case fragment.Get("data").Exists() && !fragment.Get("index").Exists():
		return false
	}
	return has("signature") == "" || fragment.Get("text").Str == ""
}

func (b *detail) set(name string, value gjson.Result) {
	switch {
	case value.Type == gjson.String && (name == "text" || name == "summary" || name == "data"):
		if b.joined[name] == nil {
			b.joined[name] = &strings.Builder{}
		}
		b.joined[name].WriteString(value.Str)
	case b.fields[name] == nil || value.String() != "":
		b.fields[name] = json.RawMessage(value.Raw)
	}
}

// whole returns the blocks in the order in which they began.
func (d *details) whole() (all []json.RawMessage) {
	for _, block := range d.blocks {
		for name, text := range block.joined {
			block.fields[name] = wire.JSON(text.String())
		}
		all = append(all, wire.JSON(block.fields))
	}
	return all
}
