//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkStoreSize compares an engagement's files with the HAR that filled it.
func BenchmarkStoreSize(b *testing.B) {
	belay, har := buildRelease(b), trafficFile(b, 100_000, "har")
	for b.Loop() {
		home := b.TempDir()
		costOf(b, belay.command(home, "import", har))
		files, err := filepath.Glob(filepath.Join(home, "engagements", "default", "*"))
		must(b, err)
		stored := megabytesOf(b, files...)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(stored, "MB")
		b.ReportMetric(100*stored/megabytesOf(b, har), "%-of-HAR")
	}
}

func megabytesOf(b *testing.B, files ...string) (total float64) {
	for _, file := range files {
		info, err := os.Stat(file)
		must(b, err)
		total += float64(info.Size()) / 1e6
	}
	return total
}
