package httpmsg

import "testing"

func TestExchangeURL(t *testing.T) {
	for _, c := range []struct {
		target        Target
		request, want string
	}{
		{Target{"a.test", 443, true}, "GET /b?c HTTP/2\r\nHost: other.test\r\n\r\n", "https://a.test/b?c"},
		{Target{"a.test", 443, false}, "GET http://other.test/b HTTP/1.1\n\n", "http://a.test:443/b"},
		{Target{"::1", 80, false}, "GET / HTTP/1.1", "http://[::1]/"},
		{Target{"::80", 8080, false}, "OPTIONS * HTTP/1.1", "http://[::80]:8080"},
	} {
		if got := c.target.URL(Parse([]byte(c.request)).Path()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
