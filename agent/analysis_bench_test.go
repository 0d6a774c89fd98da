package agent

import (
	"testing"

	"belay/agent/events"
	"belay/internal/ingest"
	"belay/internal/madeup"
	"belay/internal/store"
)

// importMany stores 100,000 exchanges.
func importMany(b *testing.B, into *store.Store) {
	_, err := ingest.Import(b.Context(), into, madeup.HAR(100_000), func(warning string) { b.Error(warning) })
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkAnalysis times calls that must look at each of 100,000 exchanges.
func BenchmarkAnalysis(b *testing.B) {
	r := newRig(b, unscoped)
	importMany(b, r.store)
	r.run("proxy_http_history_regex", object{"regex": `x-api-key: \S+`, "count": 1})
	for _, c := range []struct {
		name, tool string
		arguments  object
	}{
		{"host", "proxy_http_history", object{"filter": "~d nowhere"}},
		{"url", "proxy_http_history", object{"filter": "~u nowhere"}},
		{"endpoints", "endpoints", object{}},
		{"cookies", "cookie_jar_get", object{"scopeOnly": false}},
		{"trace", "secret_trace", object{"handle": r.lastRequest().find(`(\[REDACTED:\w+\])`)[0]}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				r.chat = r.agent.Chats.Temporary()
				if result := r.run(c.tool, c.arguments); result.Outcome != events.OK {
					b.Fatal(result.Text)
				}
			}
		})
	}
}
