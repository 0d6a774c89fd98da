package sitemap

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"belay/internal/httpmsg"
)

// forgeTraffic returns an exchange of a site with 50 users, 2,000 projects and 100 pages for each.
func forgeTraffic(random *rand.Rand) (x httpmsg.Exchange, user string) {
	word := func(n int) string {
		return string([]byte{'k', byte('a' + n%18), byte('a' + n/18%18), byte('a' + n/324)})
	}
	project := random.IntN(2000)
	user = "u" + word(project%50)
	start := fmt.Sprintf("/%s/p%s", user, word(project))
	switch random.IntN(5) {
	case 0:
		page := "200 text/html <form method=post action=" + start + "/watch><input name=on></form>"
		for range 15 {
			page += fmt.Sprintf("<a href=%s/%s>", start, word(random.IntN(100)))
		}
		return exchange("GET "+start+"/"+word(random.IntN(100)), page), user
	case 1:
		return exchange(fmt.Sprintf("GET /avatars/%d", random.Int()), "200 image/png x"), user
	}
	call := fmt.Sprintf("GET /api/%ss/%d?full=1", word(random.IntN(100)), random.Int())
	return exchange(call, `200 application/json {"id":1}`), user
}

// BenchmarkMap opens the map of 100,000 exchanges from its checkpoint, and follows one more exchange.
func BenchmarkMap(b *testing.B) {
	s, random := newSite(b), rand.New(rand.NewPCG(1, 2))
	importer := s.Exchanges.NewImporter(nil)
	for range 50 {
		batch, users := make([]httpmsg.Exchange, 2000), make([]string, 2000)
		for i := range batch {
			batch[i], users[i] = forgeTraffic(random)
		}
		stored, err := importer.Add(b.Context(), batch)
		s.must(err)
		for i, id := range stored.IDs {
			s.makers[id] = users[i]
		}
	}
	entries := len(s.load().Entries)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			s.load()
		}
		b.ReportMetric(float64(entries), "entries")
	})
	b.Run("follow", func(b *testing.B) {
		reader := NewReader(s.Store)
		follow := func() {
			x, _ := forgeTraffic(random)
			s.store(x)
			_, err := reader.Current(b.Context())
			s.must(err)
		}
		follow()
		for b.Loop() {
			follow()
		}
	})
}
