package briefing

import (
	"bytes"
	"io"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/ingest"
	"belay/internal/madeup"
	"belay/internal/samples"
)

func importHAR(b *tooltest.Bench, har io.Reader) {
	_, err := ingest.Import(b.Context(), b.Store, har, func(string) {})
	b.Must(err)
}

func TestTheTechnologyOfRealApplications(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"gitea":     " runs Gitea\n",
		"django":    " runs Django, WSGIServer/0.2 CPython/3.12.15\n",
		"wordpress": " runs WordPress 6.1.17, PHP/8.2.37\n",
	} {
		b := tooltest.Offline(t)
		importHAR(b, bytes.NewReader(samples.Capture(t, name)))
		b.WantIn(brief(b), want)
	}
}

// BenchmarkBriefing times the start of a turn on 100,000 exchanges.
func BenchmarkBriefing(b *testing.B) {
	bench := tooltest.Offline(b, scoped([]string{"*.shop.example"}, "www.shop.example/logout"))
	importHAR(bench, madeup.HAR(100_000))
	bench.WantIn(brief(bench), "captured: about 9")
	for b.Loop() {
		brief(bench)
	}
}
