package history_test

import (
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/ingest"
	"belay/internal/madeup"
	"belay/internal/store"
	"belay/internal/store/filter"
)

// BenchmarkSearch times misses over 100,000 exchanges. The yardstick is the tester's own filter, which redacts nothing.
func BenchmarkSearch(b *testing.B) {
	bench := tooltest.Offline(b)
	_, err := ingest.Import(b.Context(), bench.Store, madeup.HAR(100_000), func(warning string) { b.Error(warning) })
	bench.Must(err)
	bench.Redactor()
	bench.Run("proxy_http_history", object{}) // finds the users, as belay import does
	b.Run("yardstick", func(b *testing.B) {
		nowhere, err := filter.Parse("~bs nowhere")
		bench.Must(err)
		for b.Loop() {
			for s, err := range bench.Store.Exchanges.Find(b.Context(), store.Query{Filter: nowhere}) {
				b.Fatal(s, err)
			}
		}
	})
	for _, c := range []struct {
		name, tool string
		arguments  object
	}{
		{"word", "response_body_search", object{"regex": "nowhere"}},
		{"words", "proxy_http_history_regex", object{"regex": `api[_-]?keyz|passwd`}},
		{"filter", "proxy_http_history", object{"filter": "~b nowhere | ~h nowhere"}},
		{"wrong-guess", "proxy_http_history_regex", object{"regex": "theme=do"}},
		{"right-guess", "proxy_http_history_regex", object{"regex": "theme=da"}},
		{"right-guess-in-lists", "proxy_http_history_regex", object{"regex": "@shop.example"}},
		{"no-plain-text", "response_body_search", object{"regex": `\d{30}`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				result := bench.Run(c.tool, c.arguments)
				if result.Outcome != events.OK {
					b.Fatal(result.Text)
				}
				bench.WantIn(result.Text, "No ")
			}
		})
	}
}
