package lab_test

import (
	"bytes"
	"testing"

	"belay/burpapi/proxy"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func TestTheProxyReachesOnlyItsSiteAndRecordsNothing(t *testing.T) {
	site, other := startSmallSite(t, seeded.Token("session")), startSmallSite(t, seeded.Token("other"))
	sender, err := proxy.New(site.Proxy(), "")
	must(t, err)
	before := site.HAR()
	lines := map[string]string{"with the URL in its line": "GET / HTTP/1.1", "through a tunnel": "GET /?q=é HTTP/1.1"}
	for way, line := range lines {
		for origin, reached := range map[string]bool{site.URL: true, "http://" + other.Address: false} {
			target, _, err := httpmsg.SplitURL(origin)
			must(t, err)
			response, err := sender.Send(t.Context(), target, []byte(line+"\r\nHost: "+origin[len("http://"):]+"\r\n\r\n"))
			if got := bytes.Contains(response.Bytes, []byte("<form")); got != reached {
				t.Errorf("%s %s: reached is %t, want %t (%v)", origin, way, got, reached, err)
			}
		}
	}
	if !bytes.Equal(site.HAR(), before) {
		t.Error("the site recorded what went through the proxy")
	}
}
