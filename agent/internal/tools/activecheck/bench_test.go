package activecheck_test

import (
	"fmt"
	"net/http"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/seeded"
)

// BenchmarkCardOf100Endpoints makes the card of every check for a logged-in browser's requests, each with five inputs.
func BenchmarkCardOf100Endpoints(b *testing.B) {
	bench := tooltest.Site(b, echoing)
	headers := "|User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0|Accept: text/html,*/*;q=0.8" +
		"|Referer: " + bench.Demo.Target.URL("/") + "|Cookie: lang=en; sid=" + seeded.Token("session")
	for i := range 100 {
		capture(bench, http.HandlerFunc(echoing), fmt.Sprintf("GET /area%c%c.php?q=rope", 'a'+i/26, 'a'+i%26)+headers)
	}
	var requests int
	for b.Loop() {
		requests = len(bench.Denied("active_check", object{"filter": "area"}).Cards[0].Requests)
	}
	b.ReportMetric(float64(requests), "requests")
}
