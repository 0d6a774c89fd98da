//go:build unix

package memindex_test

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"belay/internal/ingest"
	"belay/internal/madeup"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func busyEngagement(b *testing.B) *store.Store {
	s, err := store.Open(b.Context(), b.TempDir())
	check(b, err)
	b.Cleanup(func() { _ = s.Close() })
	_, err = ingest.Import(b.Context(), s, madeup.HAR(100_000), func(warning string) { b.Error(warning) })
	check(b, err)
	return s
}

// cpuPerRun returns the CPU time of one run of do, with the collector's and the kernel's share.
func cpuPerRun(b *testing.B, do func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := used()
	for b.Loop() {
		do()
	}
	each := (used() - start) / time.Duration(b.N)
	b.ReportMetric(each.Seconds()*1000, "cpu-ms")
	return each
}

// search runs a new search until it has enough hits or has seen everything.
func search(b *testing.B, index *memindex.Index, source string, enough int) {
	parsed, err := filter.Parse(source)
	check(b, err)
	pass, err := index.Search(parsed).Begin(b.Context(), scope.Scope{})
	check(b, err)
	for enough > 0 && !pass.Done() {
		rows, err := pass.Next(b.Context())
		check(b, err)
		enough -= len(rows)
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

// BenchmarkHistory times what the history does on 100,000 exchanges in a file.
func BenchmarkHistory(b *testing.B) {
	const screenful, all = 100, 1 << 30
	s := busyEngagement(b)
	var index *memindex.Index
	b.Run("open", func(b *testing.B) { cpuPerRun(b, func() { search(b, memindex.New(s.Exchanges), "", screenful) }) })
	b.Run("index", func(b *testing.B) {
		index = nil
		before := heapInUse()
		cpuPerRun(b, func() { index = memindex.New(s.Exchanges); search(b, index, "", all) })
		b.ReportMetric(heapInUse()-before, "heap-MB")
	})
	index = memindex.New(s.Exchanges)
	search(b, index, "", all)
	for _, source := range []string{
		"~d api", "~m POST", "~c 404", "orders", "~d nowhere", "~m TRACE", "~c 418", "nowhere",
		`example.*/v\d/nowhere`, `~d api ~m POST ~c 418`, `~d shop$`, `orders.\d+x`, `\d{30}`, "~b password",
	} {
		b.Run("screen/"+source, func(b *testing.B) { cpuPerRun(b, func() { search(b, index, source, screenful) }) })
	}
	b.Run("first/~b password", func(b *testing.B) { cpuPerRun(b, func() { search(b, index, "~b password", 1) }) })
	search(b, index, "~b nowhere", all) // brings the file into the system's cache
	size := 0
	for x, err := range s.Exchanges.Summaries(b.Context(), store.Range{}) {
		check(b, err)
		size += x.Size
	}
	for _, source := range []string{"~b nowhere", "~b password", "~b interest", `~b 'api[_-]?key|passwd'`, `~h nowhere`} {
		b.Run("all/"+source, func(b *testing.B) {
			each := cpuPerRun(b, func() { search(b, index, source, all) })
			b.ReportMetric(float64(size)/1e6/each.Seconds(), "body-MB/cpu-s")
		})
	}
}
