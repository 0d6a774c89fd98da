//go:build e2e && unix

package lab_test

import (
	"fmt"
	"regexp"
	"runtime"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A passage is the head or the unpacked body of a message, which both tools are scored on.
type passage struct {
	source   string // the application and the exchange
	text     string
	redacted privacy.Clean // by belay, in BALANCED
}

func (p passage) quote(s span) string { return p.source + ": " + s.quote(p.text) }

// readPassages returns the passages of a recording, without the responses that are assets, and adds to belay's cost.
func readPassages(t testing.TB, application string, har []byte, belay *cost) (passages []passage) {
	e, exchanges := importRecording(t, har)
	dropAssets(exchanges)
	off, balanced := redactorIn(t, e, privacy.Off), redactorIn(t, e, privacy.Balanced)
	var finder privacy.SightingFinder
	runtime.GC()
	for _, x := range exchanges {
		start := cpuTime(t)
		finder.InExchange(x) // repeats the import's search for values to learn, which is a part of the cost
		_, request, response := balanced.Exchange(x)
		cpu := cpuTime(t) - start

		_, plainRequest, plainResponse := off.Exchange(x)
		belay.add(len(plainRequest.String())+len(plainResponse.String()), cpu)
		sent, redacted := httpmsg.Parse(x.Request), headsAndBodies(request, response)
		source := fmt.Sprintf("%s #%d %s %.70s", application, x.ID, sent.Method(), sent.Path())
		for i, plain := range headsAndBodies(plainRequest, plainResponse) {
			passages = append(passages, passage{source: source, text: plain.String(), redacted: redacted[i]})
		}
	}
	return passages
}

func dropAssets(exchanges []httpmsg.Exchange) {
	asset := regexp.MustCompile(`javascript|^text/css|^image/|^font/`)
	for i, x := range exchanges {
		if asset.MatchString(httpmsg.Parse(x.Response).MediaType()) {
			exchanges[i].Response = nil
		}
	}
}

func headsAndBodies(messages ...privacy.Clean) (parts []privacy.Clean) {
	for _, message := range messages {
		m := httpmsg.Parse([]byte(message.String()))
		parts = append(parts, message.Slice(0, len(m.Head)), message.Slice(len(m.Head), len(m.Body)))
	}
	return parts
}
