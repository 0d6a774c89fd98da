package store

import (
	"errors"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func TestAFindingFollowsBurpUntilTheTesterDecides(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	rated := func(severity string, want finding.Severity, state finding.State) finding.Finding {
		t.Helper()
		issue := httpmsg.Issue{
			Name: "XSS", Severity: severity, Confidence: "FIRM",
			Detail: "<p>The <b>q</b> echoes &lt;i&gt;</p>", Remediation: "<p>Encode</p>",
		}
		must(s.Issues.NewImporter(nil).Add(ctx, issue, []httpmsg.Exchange{exchange("/a", 1)}))
		if err := s.Issues.Adopt(ctx); err != nil {
			t.Fatal(err)
		}
		all := must(s.Findings.All(ctx))
		if len(all) != 1 || all[0].Severity != want || all[0].State != state {
			t.Fatalf("rated %s in Burp: %+v", severity, all)
		}
		return all[0]
	}
	f := rated("HIGH", finding.High, finding.Open)
	if f.Observed != "The q echoes <i>" || f.Fix != "Encode" || f.Source != finding.Burp || f.Count != 1 {
		t.Errorf("%+v", f)
	}
	rated("FALSE_POSITIVE", finding.High, finding.Dismissed)
	rated("LOW", finding.Low, finding.Open)
	err := errors.Join(s.Findings.SetSeverity(ctx, f.ID, finding.Medium), s.Findings.SetState(ctx, f.ID, finding.Confirmed))
	if err != nil {
		t.Fatal(err)
	}
	rated("HIGH", finding.Medium, finding.Confirmed)
	rated("FALSE_POSITIVE", finding.Medium, finding.Confirmed)
}

func TestIssuesStoredEarlierBecomeFindingsOnce(t *testing.T) {
	dir := t.TempDir()
	must(open(t, dir).db.pool.Exec(`INSERT INTO issues
		(digest, copy, name, severity, confidence, host, port, tls, path, detail, remediation, exchanges)
		VALUES (x'01', 1, 'Old', 'FALSE_POSITIVE', 'FIRM', 'a', 80, 0, '/', '', '', CAST('null' AS BLOB))`))
	for range 2 {
		all := must(open(t, dir).Findings.All(t.Context()))
		if len(all) != 1 || all[0].Title != "Old" || all[0].State != finding.Dismissed {
			t.Fatalf("%+v", all)
		}
	}
}
