//go:build e2e

package lab_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"belay/config"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/privacy"
)

// An exchange is one of a recording's, as a model gets it in each mode.
type exchange struct {
	name      string // its id, method and path
	mediaType string // of the response
	shown     map[privacy.Mode]shown
}

// shown is an exchange in one mode.
type shown struct {
	text string        // the URL, the request and the response
	body privacy.Clean // of the response
}

func (x exchange) isScript() bool { return strings.Contains(x.mediaType, "javascript") }

func (x exchange) isPage() bool { return x.mediaType == "text/html" }

func hidingModes() []privacy.Mode { return []privacy.Mode{privacy.Balanced, privacy.Strict} }

// importRecording imports a HAR into a fresh engagement, and returns that and its exchanges.
func importRecording(t testing.TB, har []byte) (e *engagement.Engagement, all []httpmsg.Exchange) {
	ctx := t.Context()
	settings := config.Settings{Privacy: config.Privacy{Mode: "balanced"}}
	e, err := engagement.OpenOffline(ctx, engagement.Options{Settings: settings, Ephemeral: true})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	imported, err := ingest.Import(ctx, e.Store, bytes.NewReader(har), func(warning string) { t.Log("import:", warning) })
	must(t, err)
	if imported.Added == 0 || imported.Skipped > 0 {
		t.Fatalf("the import is incomplete: %v", imported)
	}
	for id := range int64(imported.Added) {
		stored, err := e.Store.Exchanges.Get(ctx, id+1)
		must(t, err)
		all = append(all, stored)
	}
	return e, all
}

func redactorIn(t testing.TB, e *engagement.Engagement, mode privacy.Mode) *privacy.Redactor {
	e.Vault.SetMode(mode)
	redactor, err := e.Vault.Redactor(t.Context())
	must(t, err)
	return redactor
}

// redact imports a HAR into a fresh engagement, and reads each exchange back through its vault.
func redact(t *testing.T, har []byte) []exchange {
	e, all := importRecording(t, har)
	redactors := map[privacy.Mode]*privacy.Redactor{}
	for _, mode := range append(hidingModes(), privacy.Off) {
		redactors[mode] = redactorIn(t, e, mode)
	}
	var traffic []exchange
	for _, stored := range all {
		traffic = append(traffic, newExchange(stored, redactors))
	}
	return traffic
}

func newExchange(stored httpmsg.Exchange, redactors map[privacy.Mode]*privacy.Redactor) exchange {
	sent := httpmsg.Parse(stored.Request)
	x := exchange{
		name:      fmt.Sprintf("#%d %s %.70s", stored.ID, sent.Method(), sent.Path()),
		mediaType: httpmsg.Parse(stored.Response).MediaType(),
		shown:     map[privacy.Mode]shown{},
	}
	for mode, redactor := range redactors {
		url, request, response := redactor.Exchange(stored)
		received := httpmsg.Parse([]byte(response.String()))
		x.shown[mode] = shown{
			text: url.String() + "\n" + request.String() + "\n" + response.String(),
			body: response.Slice(len(received.Head), len(received.Body)),
		}
	}
	return x
}
