package store

import (
	"net/http"
	"testing"
	"time"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func TestOnlyProofFromAfterAFixUndoesIt(t *testing.T) {
	fixedAt := time.Now().Add(-time.Hour).Truncate(time.Second)
	before, after := fixedAt.Add(-time.Minute), fixedAt.Add(time.Minute)
	dated := func(at time.Time) []byte {
		return []byte("HTTP/1.1 200 OK\r\nDate: " + at.UTC().Format(http.TimeFormat) + "\r\n\r\n")
	}
	ways := map[string]func(checkedStore, finding.Finding){
		"a local check": func(s checkedStore, f finding.Finding) { s.check(1, f) },
		"any other": func(s checkedStore, f finding.Finding) {
			_, _, err := s.Findings.Record(s.t.Context(), f)
			s.ok(err)
		},
		"a fold": func(s checkedStore, f finding.Finding) {
			f.Key, f.Path = finding.KeyOf("echo", foldingTarget, "/bob/issues", "q"), "/bob/issues"
			s.check(1, f)
			s.foldOwners()
		},
	}
	for name, c := range map[string]struct {
		httpmsg.Exchange
		isLead, undoes bool
	}{
		"newer":            {Exchange: httpmsg.Exchange{Time: after}, undoes: true},
		"newer by Date":    {Exchange: httpmsg.Exchange{Response: dated(after)}, undoes: true},
		"older":            {Exchange: httpmsg.Exchange{Time: before}},
		"older by Date":    {Exchange: httpmsg.Exchange{Response: dated(before)}},
		"of no known time": {},
		"a newer lead":     {Exchange: httpmsg.Exchange{Time: after}, isLead: true},
	} {
		for way, record := range ways {
			s := newCheckedStore(t)
			f, whole := s.seenAt("/alice/issues", finding.High), s.seenAt("/whole", finding.High)
			s.check(1, f, whole)
			whole.ID, whole.Includes = 2, []int64{1}
			s.ok(s.Findings.Rewrite(t.Context(), whole))
			for _, id := range []int64{1, 2} {
				s.ok(s.Findings.AddRetest(t.Context(), id, finding.Retest{Time: fixedAt, Fixed: true}))
			}
			c.Target, c.Source, c.Request = foldingTarget, httpmsg.FromHAR, []byte("GET /bob/issues HTTP/1.1\r\n\r\n")
			again := must(s.Exchanges.Add(t.Context(), c.Exchange))
			f.Evidence[0].Exchange = again
			if c.isLead {
				f.Severity, f.Confidence = finding.Info, f.Confidence-1
			}
			record(s, f)
			record(s, f)
			for _, id := range []int64{1, 2} {
				added := s.get(id).Retests[1:]
				isUndone := len(added) == 1 && !added[0].Fixed && added[0].Time.Equal(after) && added[0].Exchange == again
				if c.undoes && !isUndone || !c.undoes && len(added) > 0 {
					t.Errorf("%s, by %s: f%d gains %+v", name, way, id, added)
				}
			}
		}
	}
}
