package checks

import (
	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/store"
)

// A batch is one transaction, so it is kept short. Its findings may hold on to their exchanges' text.
const (
	batchExchanges = 1000
	batchBytes     = 6 << 20
)

// A batch folds the repeats of a finding, which spares the store most of its work.
type batch struct {
	store.Checked
	byKey map[string]int
	bytes int
}

func newBatch() *batch {
	return &batch{Checked: store.Checked{Scripts: map[int64][]endpoint.Mention{}}, byKey: map[string]int{}}
}

func (b *batch) full() bool { return len(b.Tickets) >= batchExchanges || b.bytes >= batchBytes }

func (b *batch) take(p store.Pending) {
	b.Tickets, b.bytes = append(b.Tickets, p.Ticket), b.bytes+len(p.Request)+len(p.Response)
}

func (b *batch) add(found []finding.Finding, mentions []endpoint.Mention) {
	if len(mentions) > 0 {
		b.Scripts[mentions[0].Script] = mentions
	}
	for _, f := range found {
		i, repeat := b.byKey[f.Key]
		// A surer repeat goes to the store by itself, where it takes the first one's place.
		if repeat && f.Confidence <= b.Findings[i].Confidence {
			b.Findings[i].Evidence = append(b.Findings[i].Evidence, f.Evidence...)
			continue
		}
		b.byKey[f.Key], b.Findings = len(b.Findings), append(b.Findings, f)
	}
}
