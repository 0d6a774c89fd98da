package ingest_test

import (
	"path/filepath"
	"testing"
	"time"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/burptest"
	"belay/internal/ingest"
	"belay/internal/store"
)

// BenchmarkNewRowThroughTheExtension times a row from Burp's proxy to the store, behind 100,000 others. The fake Burp holds
// each row back for 30 ms after its handlers. Then it counts what the link costs Burp in ten idle seconds.
func BenchmarkNewRowThroughTheExtension(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	burp := burptest.Start(b, burptest.Options{Home: b.TempDir()})
	const rows = 100_000
	for _, name := range numbered(rows) {
		burp.Hold(page(name))
	}
	st, err := store.Open(b.Context(), b.TempDir())
	must(err)
	client, err := connect.New(burpapi.Options{URL: "http://127.0.0.1:1", PreferOwn: true, Links: filepath.Join(burp.Home, "links")})
	must(err)
	w := ingest.NewWatcher(st, ingest.NewSyncer(st, client.Source))
	ended := make(chan struct{})
	go func() { w.Run(b.Context(), 2*time.Second); close(ended) }()
	b.Cleanup(func() { <-ended; must(client.Close()); must(st.Close()) })
	count := 0
	await := func(want int) {
		for count < want {
			count = (<-w.Updates()).Count
		}
	}
	await(rows)
	var slowest time.Duration
	for b.Loop() {
		started := time.Now()
		burp.Browse(page("new"))
		await(count + 1)
		slowest = max(slowest, time.Since(started))
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	time.Sleep(4 * time.Second) // belay looks again for that long
	calls := burp.Stat("calls")
	time.Sleep(10 * time.Second)
	b.ReportMetric(float64(burp.Stat("calls")-calls), "idle-calls")
}
