//go:build e2e && unix

package lab_test

import "testing"

// BenchmarkBesidePresidio scores belay and Microsoft Presidio on the personal data in each application's traffic.
// Only -v shows the whole of the scores.
func BenchmarkBesidePresidio(b *testing.B) {
	for b.Loop() {
		analyzer := startPresidio(b)
		belayScore, presidioScore := scorecard{}, scorecard{}
		var belayCost cost
		for _, app := range applications() {
			site := app.record(b)
			sought := newSoughtValues(site.Truth.Personal)
			for _, p := range readPassages(b, app.name, site.HAR(), &belayCost) {
				truth := sought.in(p.text)
				belayScore.add(p, truth, hiddenSpans(b, p.text, p.redacted))
				presidioScore.add(p, truth, analyzer.spans(b, p.text))
			}
		}
		b.Logf("belay read %d bytes in %v:\n%v", belayCost.bytes, belayCost.cpu, belayScore)
		b.Logf("Presidio read %d distinct bytes in %v:\n%v", analyzer.cost.bytes, analyzer.cost.cpu, presidioScore)
		b.ReportMetric(belayCost.megabytesPerSecond(), "belay-MB/s")
		b.ReportMetric(analyzer.cost.megabytesPerSecond(), "presidio-MB/s")
	}
}
