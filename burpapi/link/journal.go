package link

import (
	"context"
	"fmt"
	"time"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/record"
)

// copyJournal stores Repeater's traffic and what the tester has sent to belay. Burp lists neither, so the extension keeps
// them in a journal. copyJournal returns advice if entries were dropped from that before belay came for them.
func copyJournal(ctx context.Context, a *attachment, project *claimedProject) (advice string, err error) {
	last, err := project.JournalEnd(ctx, a.instance())
	if err != nil {
		return "", err
	}
	entries := batch[burpapi.JournalEntry]{store: func(entries []burpapi.JournalEntry) error {
		if err := project.claim(ctx); err != nil {
			return err
		}
		return project.PutJournal(ctx, a.instance(), entries)
	}}
	_, err = a.read(ctx, record.New("journal").WithNumbers("after", last), func(r *record.Record) error {
		entry := burpapi.JournalEntry{Number: r.Number("id"), Exchange: exchangeOf(r)}
		if missed := entry.Number - last - 1; missed > 0 {
			advice = fmt.Sprintf("missed from Repeater or Send to belay: %d; the extension keeps only the open project's last 32 MiB",
				missed)
		}
		last = entry.Number
		if r.Text("origin") == "selection" {
			entry.SelectedAt, entry.Exchange.Time = entry.Exchange.Time, time.Time{}
		} else {
			entry.Exchange.Source = httpmsg.FromRepeater
		}
		return entries.add(entry, len(entry.Exchange.Request)+len(entry.Exchange.Response))
	})
	if err != nil {
		return advice, err
	}
	return advice, entries.flush()
}
