package history

import (
	"belay/internal/store"
	"belay/tui/internal/ui"
)

// citations says which exchanges are evidence for findings. It is read apart from the lines, which need not wait for it.
type citations struct {
	byExchange map[int64]store.Citation
	loading    bool
	read       bool  // since the tester was last among the findings
	revision   int64 // of the store, when the last read began
}

func (l *List) loadCitations(s ui.State) ui.Intent {
	c := &l.citations
	if s.Shows(ui.Findings) { // a verdict there takes a while to show in the revision
		c.read = false
	}
	if !s.Shows(ui.History) || c.loading || c.read && c.revision == s.Burp.Revision {
		return nil
	}
	c.loading, c.read, c.revision = true, true, s.Burp.Revision
	return ui.Run(func() ui.Intent {
		cited, err := l.source.Citations(l.ctx)
		return ui.Then(func(ui.State) ui.Intent {
			c.loading = false
			if err != nil {
				return ui.Flash(err.Error())
			}
			c.byExchange = cited
			return nil
		})
	})
}
