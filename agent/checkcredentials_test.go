package agent

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy"
)

const privateRecord = `{"id":41,"owner":"ann","ship_to":"4 Crag Lane"}`

// captureRecord stores a request to the rig's site that got a private record.
func (r *rig) captureRecord(path, headers string, partial httpmsg.Partial) int64 {
	id, err := r.store.Exchanges.Add(r.Context(), httpmsg.Exchange{
		Target: r.demo.Target, Source: httpmsg.FromHAR, Partial: partial,
		Request:  fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", path, r.demo.Target.Authority(), headers),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n" + privateRecord),
	})
	r.must(err)
	return id
}

// admitting serves the record to any request that holds the secret anywhere.
func admitting(secret string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(fmt.Sprint(request.URL, request.Header), secret) {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, privateRecord)
	}
}

func TestTheAnonymousCheckLeavesNoCredentialIn(t *testing.T) {
	t.Parallel()
	for _, header := range []string{
		"X-Sid: %s", "X-Functions-Key: %s", "X-Anything: Bearer %s", "Cookie: lang=en; mp_user=%s", "Cookie: %s", "X-Issued-Earlier: %s",
	} {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Off} {
			t.Run(header+mode.String(), func(t *testing.T) {
				t.Parallel()
				secret := seeded.Token("secret")
				r := siteRig(t, admitting(secret))
				r.agent.engagement.Vault.SetMode(mode)
				if strings.Contains(header, "Earlier") {
					r.capture("login.example", "POST /login HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"+`{"token":"`+secret+`"}`)
				}
				id := r.captureRecord("/orders/41", "Accept: application/json\r\n"+fmt.Sprintf(header, secret), httpmsg.Partial{})
				wantIn(t, r.checkWith(t.Context(), approveCard, id, "anonymous").results[0].Text, "nothing proved")
				r.wantSent(2)
				wantNotIn(t, string(r.demo.Burp.Sent()[1].Request), secret)
				wantIn(t, string(r.demo.Burp.Sent()[1].Request), "Accept: application/json")
			})
		}
	}
}

func TestASecretThatStaysInMakesANoteAndNoFinding(t *testing.T) {
	t.Parallel()
	secret := seeded.Token("secret")
	for path, header := range map[string]string{"/orders/41?token=" + secret: "", "/orders/41": "\r\nReferer: https://a.example/?token=" + secret} {
		r := siteRig(t, admitting(secret))
		r.agent.engagement.Vault.SetMode(privacy.Off)
		id := r.captureRecord(path, "Cookie: sid=1"+header, httpmsg.Partial{})
		wantIn(t, r.checkWith(t.Context(), approveCard, id, "anonymous").results[0].Text, "nothing proved", "holds a secret that may admit it")
	}
}

func TestOnlyAPartialRequestStopsAReplayOrACheck(t *testing.T) {
	t.Parallel()
	r := siteRig(t, admitting(""))
	cutResponse := r.captureRecord("/orders/41", "Cookie: sid=1", httpmsg.Partial{Response: true})
	_, result := r.approve("exchange_replay", object{"id": cutResponse})
	wantIn(t, result, privateRecord)
	wantIn(t, r.checkWith(t.Context(), approveCard, cutResponse, "anonymous").results[0].Text, "readable with no login")

	cutRequest := r.captureRecord("/orders/41", "Cookie: sid=1", httpmsg.Partial{Request: true})
	r.refusedUnasked("exchange_replay", object{"id": cutRequest}, "never replayed")
	r.refusedUnasked("active_check", object{"id": cutRequest}, "never replayed")
	r.wantSent(3)
}
