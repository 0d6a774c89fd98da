package agent

import (
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// imported stores an exchange with the shop as a file would.
func (r *rig) imported(x httpmsg.Exchange) int64 {
	x.Target, x.Source = r.demo.Target, httpmsg.FromHAR
	stored, err := r.store.Exchanges.NewImporter().Add(r.Context(), []httpmsg.Exchange{x})
	r.must(err)
	return stored.IDs[0]
}

func TestTheModelIsToldWhichMessageIsPartial(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n"
	r := newRig(t)
	dropped := r.imported(httpmsg.Exchange{Request: r.shopRequest("/dropped"), Response: []byte(head), Partial: httpmsg.Partial{Response: true}})
	unsent := r.imported(httpmsg.Exchange{
		Request: []byte("POST /unsent HTTP/1.1\r\nContent-Length: 9\r\n\r\n"), Response: []byte(head + "[1,2,3,4]"), Partial: httpmsg.Partial{Request: true},
	})
	listing := r.run("proxy_http_history", object{"count": 2}).Text
	wantIn(t, listing, "/dropped → 200 application/json, body missing (partial response)", "/unsent → 200 application/json 9B (partial request)")
	wantNotIn(t, listing, " 0B", "Burp")
	wantIn(t, r.run("exchange_get", object{"id": dropped}).Text, "the response's body is missing from the capture")
	wantIn(t, r.run("exchange_get", object{"id": unsent}).Text, "the request had a body, which is missing")
	diff := r.run("exchange_diff", object{"a": dropped, "b": unsent}).Text
	wantIn(t, diff, "The bodies were not compared")
	wantNotIn(t, diff, "[1,2")
}

func TestARequestFromChromesDefaultExportIsSentWithAWarning(t *testing.T) {
	r := newRig(t)
	id := r.imported(httpmsg.Exchange{Request: r.shopRequest("/api/me?q=1"), Response: []byte("HTTP/1.1 200 OK\r\n\r\n{}"), Stripped: true})
	wantIn(t, r.run("exchange_get", object{"id": id}).Text, httpmsg.StrippedRemark)
	for tool, arguments := range map[string]object{"exchange_replay": {"id": id}, "active_check": {"id": id, "checks": []string{"reflection"}}} {
		card, result := r.approve(tool, arguments)
		wantIn(t, strings.Join(card.Warnings, "\n"), "left out any cookies")
		wantIn(t, result, httpmsg.StrippedRemark)
	}
	r.refusedUnasked("active_check", object{"id": id, "checks": []string{"anonymous"}}, "needs credentials", httpmsg.StrippedRemark)
}
