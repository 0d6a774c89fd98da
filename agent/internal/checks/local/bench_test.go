package local

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// BenchmarkCheck is one exchange of about 4 KB. The goal is 90 µs, which is 9 s for 100,000.
func BenchmarkCheck(b *testing.B) {
	bearer := "|Authorization: Bearer " + jwt("HS256", `{"sub":"al"}`, issued)
	record := traffic("GET /orders/41?limit=20&q=rope"+bearer,
		asJSON+`{"items":[`+strings.Repeat(`{"id":604,"title":"dynamic rope","price":372.25},`, 60)+"{}]}")
	mix := []httpmsg.Exchange{
		record, record, record,
		traffic("GET /ropes?page=2"+loggedIn,
			asPage+strings.Repeat(`<div class="card"><a href="/ropes/7">Dynamic rope</a></div>`, 100)+"<form method=post></form>"),
		traffic("GET /app.js", asScript+strings.Repeat(`function f(e,t){return fetch("/v1/"+t.id,{key:e.key})};`, 100)),
	}
	checker := New()
	for i := 0; b.Loop(); i++ {
		checker.Check(mix[i%len(mix)])
	}
}

// BenchmarkHostile shows the same speed at both sizes if the checks are linear.
func BenchmarkHostile(b *testing.B) {
	for name, c := range map[string][2]string{
		"images": {asPage, "<img src=http://a>"}, "forms": {asPage, "<form method=post><input>"},
		"attributes": {asPage + "<script ", `a="b" `}, "echoes": {asPage, `<a b="x'y<z">`},
		"errors": {"500 Oops||", "at js: Exception .php ORA-"}, "tokens": {asScript, "eyJ.eyJ"},
		"secrets": {asScript, `password:"` + issued + `",`},
		"nesting": {asJSON, `{"data":`}, "cookies": {"200 OK", "|Set-Cookie: sid=1a"},
	} {
		for _, size := range []int{1 << 20, 4 << 20} {
			x := traffic("GET /a.map?q=x'y%3Cz"+loggedIn, c[0]+strings.Repeat(c[1], size/len(c[1]))+">")
			b.Run(fmt.Sprintf("%s/%dMB", name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(size))
				for checker := New(); b.Loop(); {
					checker.Check(x)
				}
			})
		}
	}
}
