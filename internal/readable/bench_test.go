package readable

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLargeViews has bodies that could make a view slow, in two sizes. The rate must not fall with the size.
func BenchmarkLargeViews(b *testing.B) {
	for _, c := range []struct{ name, mediaType, start, unit, end, path string }{
		{"records", "application/json", "[", `{"id":1,"mail":"a@mailbox.test","team":{"name":"all"}},`, "{}]", ""},
		{"column", "application/json", "[", `{"id":1,"mail":"a@mailbox.test","team":{"name":"all"}},`, "{}]", "[*].team.name"},
		{"numbers", "application/json", "[", "0,\n", "0]", ""},
		{"keys", "application/json", "{", `"a":[],`, `"b":0}`, "c"},
		{"deep", "application/json", strings.Repeat(`[{"a":`, 4000) + "[", "0,", "0]" + strings.Repeat("}]", 4000), ""},
		{"script", "text/javascript", "", `function name(a){fetch("/api/"+a,{b:"a@mailbox.test"})};`, "", "name"},
		{"braces", "text/javascript", "", "{(", "", ""},
		{"text", "text/plain", "", "belay:\n", "", ""},
	} {
		for _, size := range []int{4 << 20, 60 << 20} {
			b.Run(fmt.Sprintf("%s/%dMiB", c.name, size>>20), func(b *testing.B) {
				x := redacted(b, get, answer(c.mediaType, c.start+strings.Repeat(c.unit, size/len(c.unit))+c.end))
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					View(x, Options{Path: c.path})
				}
			})
		}
	}
}
