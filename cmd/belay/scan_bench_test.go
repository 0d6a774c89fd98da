//go:build linux

package main

import "testing"

// BenchmarkScan checks 100,000 exchanges, and then again with none new.
func BenchmarkScan(b *testing.B) {
	belay, har := buildRelease(b), trafficFile(b, 100_000, "har")
	for b.Loop() {
		home := b.TempDir()
		costOf(b, belay.command(home, "import", har))
		first, second := costOf(b, belay.command(home, "scan")), costOf(b, belay.command(home, "scan"))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(first.cpu.Seconds(), "cpu-s")
		b.ReportMetric(first.peak, "peak-MB")
		b.ReportMetric(second.cpu.Seconds(), "again-cpu-s")
	}
}
