//go:build linux

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkStoreSize compares an engagement's files with the HAR that filled it.
func BenchmarkStoreSize(b *testing.B) {
	belay := buildRelease(b)
	run := func(b *testing.B, har string) {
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
	b.Run("gitea", func(b *testing.B) {
		run(b, streamedFile(b, func(w io.Writer) {
			unpack := exec.Command(program(b, "xz"), "-dc", shared(b, "real/gitea.har.xz"))
			unpack.Stdout = w
			must(b, unpack.Run())
		}))
	})
	b.Run("make-traffic", func(b *testing.B) { run(b, trafficFile(b, 100_000, "har")) })
}

func megabytesOf(b *testing.B, files ...string) (total float64) {
	for _, file := range files {
		info, err := os.Stat(file)
		must(b, err)
		total += float64(info.Size()) / 1e6
	}
	return total
}
