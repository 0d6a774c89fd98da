package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

const (
	itemLimit = 5000 // characters of JSON
	cutMark   = "... (truncated)"
)

// A field is one member of an item. An item is a list of them, since their order decides what a cut leaves.
type field struct {
	name  string
	value any
}

// page joins the items that a call asks for, as the extension in play does.
func page[T any](o *Options, a arguments, all []T, item func(T) string) string {
	var items []string
	size := 0
	for i := max(0, a.Offset); i < len(all) && len(items) < a.Count; i++ {
		items = append(items, item(all[i]))
		size += len(items[len(items)-1])
		if o.Agent != nil && size > o.Agent.pageLimit() {
			break
		}
	}
	text := strings.Join(items, "\n\n")
	if o.Agent == nil {
		return cmp.Or(text, "Reached end of items")
	}
	if limit := o.Agent.pageLimit(); len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(cutMark)], "") + cutMark
	}
	return text
}

// denial is paged as if it were a list of one item.
func denial(o *Options, a arguments, list string) string {
	return page(o, a, []string{list}, func(list string) string { return list + " access denied by Burp Suite" })
}

// listItem cuts an item as the extension in play does. The later generation of PortSwigger's
// keeps the JSON valid: its strings share the longest limit that fits.
func listItem(o *Options, fields []field) string {
	fits := func(item string) bool { return utf8.RuneCountInString(item) <= itemLimit }
	whole := fieldsJSON(fields, httpmsg.MaxSize)
	switch {
	case o.Agent != nil || fits(whole):
		return whole
	case !o.Newer:
		return cut(whole, itemLimit)
	}
	return fieldsJSON(fields, sort.Search(itemLimit, func(limit int) bool { return !fits(fieldsJSON(fields, limit)) })-1)
}

// fieldsJSON cuts each string to limit characters.
func fieldsJSON(fields []field, limit int) string {
	var members []string
	for _, f := range fields {
		if text, ok := f.value.(string); ok {
			f.value = cut(text, limit)
		}
		var value strings.Builder
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(f.value)
		members = append(members, fmt.Sprintf("%q:%s", f.name, strings.TrimSpace(value.String())))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// cut keeps limit characters.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for at := range text {
		if limit == 0 {
			return text[:at] + cutMark
		}
		limit--
	}
	return text
}

// javaString makes a code point of each byte, as Burp does.
func javaString(raw []byte) string {
	text := make([]byte, 0, len(raw))
	for _, c := range raw {
		text = utf8.AppendRune(text, rune(c))
	}
	return string(text)
}
