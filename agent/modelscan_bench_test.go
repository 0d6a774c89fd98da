package agent

import (
	"testing"

	"belay/config"
	"belay/internal/ingest"
	"belay/internal/madeup"
)

// BenchmarkModelScan counts the calls for 100,000 exchanges, all in scope, with no wait between calls.
func BenchmarkModelScan(b *testing.B) {
	const exchanges = 100_000
	r := newScanRig(b, func(s *config.Settings) {
		s.Scope.Include = []string{"https://pay.partner.test", "https://stats.metrics.test"}
		for _, name := range []string{"www", "api", "sso", "static", "admin"} {
			s.Scope.Include = append(s.Scope.Include, "https://"+name+".shop.example")
		}
	})
	r.agent.Scans.Pace.Interval = 0
	_, err := ingest.Import(b.Context(), r.store, madeup.HAR(exchanges), func(warning string) { b.Error(warning) })
	r.must(err)
	first := r.modelScan()
	for b.Loop() { // what a restart costs
		r.modelScan()
	}
	calls := len(r.allRequests())
	if calls == 0 || calls >= exchanges/100 || calls != first.Calls {
		b.Errorf("%d calls, of which %d in the first scan", calls, first.Calls)
	}
	b.ReportMetric(float64(calls), "calls")
	b.ReportMetric(float64(first.Scanned), "exchanges")
	b.ReportMetric(float64(len(r.wire()))/1e6, "MB-sent")
}
