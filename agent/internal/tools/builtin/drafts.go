package builtin

import (
	"slices"
	"sync"

	"belay/internal/httpmsg"
)

// drafts is what models have lately written to Burp or to a server. It can come
// back in a later result, where hiding a guess would confirm it.
type drafts struct {
	mu     sync.Mutex
	newest []httpmsg.Draft
}

// add keeps a draft, and as many of those before it as fit in limit bytes.
func (d *drafts) add(draft httpmsg.Draft, limit int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	first := len(d.newest)
	for ; first > 0 && len(d.newest[first-1].Text) <= limit; first-- {
		limit -= len(d.newest[first-1].Text)
	}
	d.newest = append(slices.Clone(d.newest[first:]), draft)
}

// all returns them, oldest first. The caller must not change the list.
func (d *drafts) all() []httpmsg.Draft {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newest
}
