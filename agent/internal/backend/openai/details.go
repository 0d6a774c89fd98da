package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend/payload"
)

// A detailMerger joins OpenRouter's reasoning_details. OpenRouter streams each block in fragments of one type and
// index, and a signature is valid only for the whole block.
type detailMerger struct {
	blocks []*detail
	latest map[detailKey]*detail
}

type detailKey struct{ kind, index string }

type detail struct {
	fields map[string]json.RawMessage
	joined map[string]*strings.Builder // the fields that come in pieces
}

func (d *detailMerger) add(raw json.RawMessage) {
	fragment := gjson.ParseBytes(raw)
	if !fragment.IsObject() {
		return
	}
	key := detailKey{fragment.Get("type").Str, fragment.Get("index").Raw}
	block := d.latest[key]
	if block == nil || !block.isContinuedBy(fragment) || key.index == "" && block != d.blocks[len(d.blocks)-1] {
		block = &detail{fields: map[string]json.RawMessage{}, joined: map[string]*strings.Builder{}}
		if d.latest == nil {
			d.latest = map[detailKey]*detail{}
		}
		d.blocks = append(d.blocks, block)
		d.latest[key] = block
	}
	for name, value := range fragment.ForEach {
		block.setField(name.Str, value)
	}
}

// isContinuedBy tells apart blocks that share an index. A signature ends the text of its block, and encrypted data
// with no index is a block of its own.
func (b *detail) isContinuedBy(fragment gjson.Result) bool {
	field := func(name string) string { return gjson.ParseBytes(b.fields[name]).Str }
	id := fragment.Get("id").Str
	switch {
	case id != "" && field("id") != "" && id != field("id"):
		return false
	case fragment.Get("data").Exists() && !fragment.Get("index").Exists():
		return false
	}
	return field("signature") == "" || fragment.Get("text").Str == ""
}

func (b *detail) setField(name string, value gjson.Result) {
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

// merged returns the blocks in the order in which they began.
func (d *detailMerger) merged() (all []json.RawMessage) {
	for _, block := range d.blocks {
		for name, text := range block.joined {
			block.fields[name] = payload.JSON(text.String())
		}
		all = append(all, payload.JSON(block.fields))
	}
	return all
}
