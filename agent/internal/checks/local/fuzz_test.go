package local

import (
	"reflect"
	"testing"

	"belay/internal/httpmsg"
)

func FuzzCheck(f *testing.F) {
	for _, c := range cases() {
		x := traffic(c.request, c.response)
		f.Add(x.Request, x.Response, x.Target.TLS)
	}
	used := New()
	f.Fuzz(func(t *testing.T, request, response []byte, tls bool) {
		x := httpmsg.Exchange{
			ID: 7, Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: tls}, Request: request, Response: response,
		}
		found := New().Check(x)
		for _, one := range found {
			if one.Key == "" || one.Observed == "" || len(one.Evidence[0].Quote) > maxQuote {
				t.Errorf("a finding is not whole: %+v", one)
			}
		}
		if again := used.Check(x); !reflect.DeepEqual(again, found) {
			t.Errorf("a new checker finds %+v, and a used one %+v", found, again)
		}
	})
}
