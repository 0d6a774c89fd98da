package accesstest_test

import (
	"fmt"
	"testing"
	"time"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/httpmsg"
)

// BenchmarkPlan prepares a full card from 100,000 exchanges of two users, at 300 endpoints. They have 2,000 sessions.
func BenchmarkPlan(b *testing.B) {
	s := newSite(b)
	for i := range 100_000 {
		user := []string{"alice", "bob"}[i/7%2]
		if i%50 == 0 {
			s.logIn(user)
		}
		path := fmt.Sprintf("/api/v1/%c%c.do/%d?view=full", 'a'+i%300/26, 'a'+i%300%26, i)
		s.Add(httpmsg.Exchange{
			Time: time.Now(), Target: s.Demo.Target, Source: httpmsg.FromHAR,
			Request: fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64)\r\n"+
				"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\nAccept-Language: en-GB,en;q=0.5\r\n"+
				"Accept-Encoding: gzip, deflate, br\r\nSec-Fetch-Dest: empty\r\nSec-Fetch-Mode: cors\r\nSec-Fetch-Site: same-origin\r\n"+
				"Cookie: lang=en; _ga=GA1.2.1234567890.1700000000; sid=%s\r\n\r\n", path, s.Demo.Target.Authority(), s.newest[user]),
			Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"nr\":%d,\"of\":%q}", i, user),
		})
	}
	s.Command(b.Context(), tooltest.Deny, tool, object{}) // an import has learned the secrets and the users by the time it ends
	for b.Loop() {
		if got := s.Command(b.Context(), tooltest.Deny, tool, object{}); len(got.Cards[0].Requests) != 1998 {
			b.Fatal(got.Text, got.Cards[0].Overview)
		}
	}
}
