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

// redact imports a HAR into a fresh engagement, and reads each exchange back through its vault.
func redact(t *testing.T, har []byte) []exchange {
	ctx := t.Context()
	settings := config.Settings{Privacy: config.Privacy{Mode: "balanced"}}
	e, err := engagement.OpenOffline(ctx, engagement.Options{Settings: settings, Ephemeral: true})
	must(t, err)
	defer func() { must(t, e.Close()) }()
	imported, err := ingest.Import(ctx, e.Store, bytes.NewReader(har), func(warning string) { t.Log("import:", warning) })
	must(t, err)
	if imported.Added == 0 || imported.Skipped > 0 {
		t.Fatalf("the import is incomplete: %v", imported)
	}

	redactors := map[privacy.Mode]*privacy.Redactor{}
	for _, mode := range append(hidingModes(), privacy.Off) {
		e.Vault.SetMode(mode)
		redactors[mode], err = e.Vault.Redactor(ctx)
		must(t, err)
	}
	var traffic []exchange
	for id := range int64(imported.Added) {
		stored, err := e.Store.Exchanges.Get(ctx, id+1)
		must(t, err)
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
