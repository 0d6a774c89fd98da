package agent

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/agent/events"
	"belay/config"
	"belay/internal/engagement"
	"belay/internal/store"
)

// A serverRig is an agent on an engagement in home, or with ephemeral on one in memory.
type serverRig struct {
	*rig
	result chan error
}

func newServerRig(t *testing.T, home string, ephemeral bool, serve config.Serve) serverRig {
	r := &rig{TB: t}
	paths := config.Paths{Engagement: filepath.Join(home, "acme"), MasterKey: filepath.Join(home, "master.key")}
	settings, err := config.Load()
	r.must(err)
	settings.Serve = serve
	if ephemeral {
		r.store, err = store.OpenMemory(t.Context())
	} else {
		r.store, err = store.Open(t.Context(), paths.Engagement)
	}
	r.must(err)
	t.Cleanup(func() { _ = r.store.Close() })
	r.agent, err = New(t.Context(),
		engagement.On(r.store, engagement.Options{Settings: settings, Paths: paths, Ephemeral: ephemeral}), Options{})
	r.must(err)
	t.Cleanup(func() { _ = r.agent.Close() })
	return serverRig{r, make(chan error, 1)}
}

func (r serverRig) server() events.ServerStatus {
	status, err := r.agent.Status(r.Context())
	r.must(err)
	return status.Server
}

// open starts the server, and returns the status that Watch announces once it serves or has failed.
func (r serverRig) open(listen string) events.ServerStatus {
	var serving sync.WaitGroup
	serving.Go(func() { r.result <- r.agent.Gateway.Serve(r.Context(), listen) })
	r.Cleanup(serving.Wait)
	for changes := r.agent.Watch(); ; {
		<-changes
		if now := r.server(); now.Phase == events.ServerServing || now.Phase == events.ServerFailed {
			return now
		}
	}
}

func TestServeOffersBothTransports(t *testing.T) {
	t.Parallel()
	r := newServerRig(t, t.TempDir(), true, config.Serve{})
	url := r.open("0").URL
	for _, transport := range []mcp.Transport{
		&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: new(http.Transport)}},
		&mcp.SSEClientTransport{Endpoint: strings.TrimSuffix(url, "mcp") + "sse",
			HTTPClient: &http.Client{Transport: new(http.Transport)}},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		r.must(err)
		if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) == 0 {
			t.Errorf("%T lists %v, %v", transport, list, err)
		}
		_ = session.Close()
	}
	if err := r.agent.Gateway.Serve(context.Background(), "0"); err == nil || r.server().URL != url {
		t.Errorf("a second server got %v, and the status is %+v", err, r.server())
	}
}

func TestOnlyTheSameEngagementTakesOver(t *testing.T) {
	t.Parallel()
	home, own := t.TempDir(), settingsOf(t, "serve.token = %q", strings.Repeat("t", 32)).Serve
	first := newServerRig(t, home, false, own)
	url := first.open("0").URL
	for _, other := range []serverRig{newServerRig(t, t.TempDir(), false, own), newServerRig(t, home, true, own)} {
		if got := other.open(url); !strings.Contains(got.Problem, "another engagement") {
			t.Errorf("another engagement got %+v", got)
		}
	}
	if got := newServerRig(t, home, false, own).open(url); got.URL != url {
		t.Fatalf("the same engagement got %+v", got)
	}
	if err := <-first.result; err != nil || first.server().Phase != events.ServerOff ||
		!strings.Contains(first.server().Problem, "took over") {
		t.Errorf("the first got %v, and %+v", err, first.server())
	}
}

func TestEphemeralServerWritesNothing(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	r := newServerRig(t, home, true, config.Serve{External: true})
	status := r.open("0")
	old, err := r.agent.Gateway.Token(t.Context())
	r.must(err)
	rotated, err := r.agent.Gateway.RotateToken()
	r.must(err)
	if now, _ := r.agent.Gateway.Token(t.Context()); now != rotated || now == old {
		t.Errorf("the token went from %q to %q, not to %q", old, now, rotated)
	}
	if files, _ := os.ReadDir(home); len(files) > 0 || status.Phase != events.ServerServing ||
		!strings.Contains(status.Warning, "no certificate file") {
		t.Errorf("the status is %+v, and the home holds %v", status, files)
	}
	for _, entry := range r.agent.Log.Entries() {
		if strings.Contains(entry.Text, old) || strings.Contains(entry.Text, rotated) {
			t.Errorf("the log has a token: %s", entry.Text)
		}
	}
}
