package standin

import (
	"cmp"
	"strings"
)

const (
	itemLimit = 5000 // characters of JSON
	cutMark   = "... (truncated)"
)

func (b *Burp) historyPage(a arguments) string {
	if b.options.Agent != nil {
		return b.agentHistory(a)
	}
	if !b.allowed(a.tool) {
		return b.denial(a, "HTTP history")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.written += min(len(b.history), a.Offset+a.Count)
	return page(b, a, b.history, func(r row) string { return b.listItem(r.fields()) })
}

// denial is paged as if it were a list of one item.
func (b *Burp) denial(a arguments, what string) string {
	return page(b, a, []string{what}, func(what string) string { return what + " access denied by Burp Suite" })
}

// page joins the items that a call asks for, as the extension in play does.
func page[T any](b *Burp, a arguments, all []T, item func(T) string) string {
	var items []string
	for i := max(0, a.Offset); i < len(all) && len(items) < a.Count; i++ {
		items = append(items, item(all[i]))
	}
	text := strings.Join(items, "\n\n")
	if b.options.Agent == nil {
		return cmp.Or(text, "Reached end of items")
	}
	if limit := b.options.Agent.pageLimit(); len(text) > limit {
		return strings.ToValidUTF8(text[:limit-len(cutMark)], "") + cutMark
	}
	return text
}

func (r row) fields() []field {
	var note any
	if r.note != "" {
		note = r.note
	}
	return []field{
		{"request", cmp.Or(javaString(r.request), "<no request>")},
		{"response", cmp.Or(javaString(r.response), "<no response>")},
		{"notes", note},
	}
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
	var b strings.Builder
	for _, c := range raw {
		b.WriteRune(rune(c))
	}
	return b.String()
}
