//go:build e2e

package agent_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"belay/burpapi"
	"belay/config"
	"belay/internal/burptest"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/lab/gitea"
)

// The traffic comes through the real JAR, as does the scope, and each request of the test leaves through it.
func TestAccessThroughTheOwnExtension(t *testing.T) {
	t.Parallel()
	session := gitea.Start(t).Browse()
	s := scenario{application: "gitea", session: session, har: session.HAR(), truth: session.Plant()}
	burp := burptest.Start(t, burptest.Options{Home: t.TempDir()})
	for item, err := range burpapi.ReadExport(bytes.NewReader(s.har), "") {
		must(t, err)
		burp.Hold(item.Exchange)
	}
	site, _, err := httpmsg.SplitURL(session.URL)
	must(t, err)
	burp.SetScope(session.URL)
	burp.Resolve(site.Host, session.Address)

	settings, err := config.Load()
	must(t, err)
	settings.Tools.Unsafe, settings.Tools.Rate = true, 100
	paths := config.Paths{Engagement: t.TempDir(), Links: filepath.Join(burp.Home, "links")}
	e, err := engagement.Open(t.Context(), engagement.Options{Name: "default", Settings: settings, Paths: paths})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	_, err = e.Syncer.Sync(t.Context(), nil)
	must(t, err)

	s.testAccess(t, e)
	if sent, err := e.Store.Sent.Count(t.Context()); err != nil || sent == 0 || len(burp.Did()) != sent {
		t.Errorf("belay stored %d requests, and Burp sent another number: %v", sent, err)
	}
}
