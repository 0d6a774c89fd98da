package script

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func FuzzEndpoints(f *testing.F) {
	f.Add("const API='https://api.shop.example/v2';fetch(API+'/me',{method:'PUT'});h.get(`${API}/a/${f(`${x}`)}?b`)")
	f.Add(`/* a */x=/["]/.test(y);n.get("".concat(e,"/orders/"));$.ajax({url:"../s\u0061ve",type:"post"})// b`)
	f.Add(`<base href="/a/"><script>x.open("POST","upload")</script>`)
	f.Fuzz(func(t *testing.T, source string) {
		for _, mediaType := range []string{"text/javascript", "text/html"} {
			x := fetched("shop.example", "/a/b HTTP/1.1", mediaType, source)
			found := Endpoints(x, httpmsg.SameSite)
			for i, m := range found {
				if m.Target.Host == "" || !strings.HasPrefix(m.Template, "/") ||
					strings.ContainsAny(m.Method+m.Template, "\x00\r\n ") || slices.Contains(found[:i], m) {
					t.Errorf("%+v is no endpoint, or is listed twice", m)
				}
			}
			if again := Endpoints(x, httpmsg.SameSite); !slices.Equal(again, found) {
				t.Errorf("first %+v, then %+v", found, again)
			}
		}
	})
}
