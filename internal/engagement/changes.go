package engagement

import (
	"context"
	"strings"

	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/store"
)

// StorePaste stores the requests that the tester has pasted.
func (e *Engagement) StorePaste(ctx context.Context, paste string) (ingest.Pasted, error) {
	return ingest.Paste(ctx, e.Store, paste)
}

// ImportFile imports a file that the tester has named on the screen.
func (e *Engagement) ImportFile(ctx context.Context, path string) ingest.FileReport {
	return ingest.ImportFile(ctx, e.Store, path)
}

// PullIssues copies the issues of Burp's scanner into the findings, and returns how many are new. Burp must be on.
func (e *Engagement) PullIssues(ctx context.Context) (int, error) {
	return e.Syncer.PullAfterSync(ctx, ingest.Issues)
}

// Triage stores the state that the tester gave a finding or, if that is as it was, its severity.
// Only what changed is stored, so that a confirmed finding still follows Burp's rating.
func (e *Engagement) Triage(ctx context.Context, was, now finding.Finding) error {
	if now.State == was.State && now.Adopted == was.Adopted {
		return e.Store.Findings.SetSeverity(ctx, now.ID, now.Severity)
	}
	err := e.Store.Findings.SetState(ctx, now.ID, now.State)
	if err == nil && now.State == finding.Confirmed && !now.Adopted { // an undo, back to before a write-up was confirmed
		err = e.Store.Findings.Disown(ctx, now.ID)
	}
	return err
}

// RecordFinding stores a finding of the tester's own, at the address of its first evidence.
// isNew is false if the same finding was there already.
func (e *Engagement) RecordFinding(ctx context.Context, f finding.Finding) (id int64, isNew bool, err error) {
	for i, evidence := range f.Evidence {
		x, err := e.Store.Exchanges.Get(ctx, evidence.Exchange)
		if err != nil {
			return 0, false, err
		}
		if i == 0 {
			f.Target, f.Path = x.Target, store.Summarize(x).Path
		}
	}
	f.Key = finding.KeyOf("tester", f.Target, f.Path, strings.ToLower(f.Title), f.Observed)
	ids, added, err := e.Store.Findings.Record(ctx, f)
	if err != nil {
		return 0, false, err
	}
	return ids[0], added > 0, nil
}
