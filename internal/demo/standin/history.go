package standin

import (
	"cmp"
	"encoding/json"
	"sort"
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
	return page(b, a, b.history, b.item)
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

func (b *Burp) item(r row) string {
	request := []rune(cmp.Or(javaString(r.request), "<no request>"))
	response := []rune(cmp.Or(javaString(r.response), "<no response>"))
	whole := itemJSON(string(request), string(response))
	switch {
	case len(whole) <= itemLimit:
		return string(whole)
	case !b.options.Newer:
		return string(whole[:itemLimit]) + cutMark
	}
	// The later generation keeps the JSON valid: its strings share the longest limit that fits.
	within := func(limit int) []rune { return itemJSON(cut(request, limit), cut(response, limit)) }
	return string(within(sort.Search(itemLimit, func(limit int) bool { return len(within(limit)) > itemLimit }) - 1))
}

func cut(text []rune, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return string(text[:limit]) + cutMark
}

func itemJSON(request, response string) []rune {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct {
		Request  string  `json:"request"`
		Response string  `json:"response"`
		Notes    *string `json:"notes"`
	}{Request: request, Response: response})
	return []rune(strings.TrimSpace(b.String()))
}

// javaString makes a code point of each byte, as Burp does.
func javaString(raw []byte) string {
	var b strings.Builder
	for _, c := range raw {
		b.WriteRune(rune(c))
	}
	return b.String()
}
