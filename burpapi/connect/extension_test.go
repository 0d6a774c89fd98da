package connect_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/demo/standin"
)

func agent(a standin.Agent) standin.Options { return standin.Options{Agent: &a} }

func clientWith(t *testing.T, o burpapi.Options) burpapi.Client {
	t.Helper()
	client, err := connect.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// wantError takes a nil kind for any error, and no words for none.
func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || kind != nil && !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got %v; want %v with %q", err, kind, words)
	}
}

func TestLacksSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		options   standin.Options
		tool, why string
	}{
		{standin.Options{}, "intruder_prepare", ""},
		{standin.Options{}, "collaborator_poll", ""},
		{standin.Options{}, "scan_crawl_start", "attach burp-ai-agent"},
		{standin.Options{Community: true}, "collaborator_poll", "Professional"},
		{standin.Options{Older: true}, "http2_request", ""},
		{standin.Options{Older: true}, "create_repeater_tab_http2", "update"},
		{agent(standin.Agent{}), "scan_crawl_start", ""},
		{agent(standin.Agent{}), "get_organizer_items", "attach PortSwigger's"},
		{standin.Options{Agent: &standin.Agent{}, Community: true}, "collaborator_generate", "Professional"},
		{agent(standin.Agent{BApp: true}), "http1_request", "BApp Store"},
		{agent(standin.Agent{BApp: true}), "scan_report", "BApp Store"},
		{agent(standin.Agent{BApp: true}), "issue_create", ""},
	} {
		_, client := startBurp(t, c.options)
		wantError(t, errors.Join(client.Source.Lacks(c.tool), client.Source.Connect(t.Context())), nil, "")
		wantError(t, client.Source.Lacks(c.tool), nil, c.why)
	}
}

func TestAnotherExtensionAtTheSameAddress(t *testing.T) {
	burp, client := startBurp(t, standin.Options{})
	request := []byte("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\na\n")
	wantError(t, errors.Join(client.Source.Connect(t.Context()), burp.Close()), nil, "")
	_, err := client.Source.Scope(t.Context())
	for !errors.Is(err, burpapi.ErrUnreachable) { // the first may be lost instead
		_, err = client.Source.Scope(t.Context())
	}
	wantError(t, client.Source.Lacks("http1_request"), burpapi.ErrUnreachable, "nothing answers")

	burp, _ = startBurp(t, standin.Options{Agent: &standin.Agent{}, Addr: strings.TrimPrefix(burp.URL(), "http://")})
	_, err = client.Actions.Sender.Send(t.Context(), shop(), request)
	wantError(t, err, nil, "would change the request")
	wantError(t, client.Source.Lacks("comparer_send"), nil, "")
	if len(burp.Sent()) > 0 {
		t.Errorf("Burp got %+v", burp.Sent())
	}
}

func TestAgentsRefusalsSendNothing(t *testing.T) {
	t.Parallel()
	for why, c := range map[string]struct {
		agent standin.Agent
		kind  error
	}{
		"enable it":    {standin.Agent{Disabled: []string{"http1_request"}}, burpapi.ErrDenied},
		"unsafe mode":  {standin.Agent{UnsafeOff: true}, burpapi.ErrDenied},
		"target scope": {standin.Agent{ScopeOnly: true}, burpapi.ErrDenied},
		"ask again":    {standin.Agent{Busy: true}, burpapi.ErrBusy},
	} {
		burp, client := startBurp(t, agent(c.agent))
		_, err := client.Actions.Sender.Send(t.Context(), shop(), []byte(getRoot))
		wantError(t, err, c.kind, why)
		wantError(t, err, c.kind, "nothing was sent")
		if len(burp.Sent()) > 0 || len(burp.Calls("http1_request")) != 1 {
			t.Errorf("%s: Burp got %+v", why, burp.Calls(""))
		}
	}
}

func TestNoRequestGetsPastNormalize(t *testing.T) {
	t.Parallel()
	burp, client := startBurp(t, agent(standin.Agent{}))
	_, err := client.Actions.Controls.Run(t.Context(), "http1_request", map[string]any{"content": getRoot})
	wantError(t, err, nil, "only through")
	_, err = client.Actions.Controls.Run(t.Context(), "scan_audit_start_mode", map[string]any{"requests": []string{getRoot}})
	wantError(t, err, nil, "only through")
	aliased := shop()
	aliased.Host = "host-0123456789ab.local"
	_, err = client.Actions.Sender.Send(t.Context(), aliased, []byte(getRoot))
	wantError(t, err, nil, "alias")
	if len(burp.Sent()) > 0 {
		t.Errorf("Burp got %+v", burp.Sent())
	}
}

func TestTokenAndTLS(t *testing.T) {
	t.Parallel()
	token := strings.Repeat("t0", 10)
	burp, _ := startBurp(t, agent(standin.Agent{Token: token}))
	other, _ := startBurp(t, agent(standin.Agent{Token: token}))
	file := func(data []byte) string {
		name := filepath.Join(t.TempDir(), "cert")
		wantError(t, os.WriteFile(name, data, 0o600), nil, "")
		return name
	}
	der := file(burp.Certificate())
	for _, c := range []struct{ cert, token, want string }{
		{der, token, ""},
		{file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: burp.Certificate()})), token, ""},
		{file(append([]byte("\ufeff"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: burp.Certificate()})...)), token, ""},
		{"", token, "burp.cert"},
		{file(other.Certificate()), token, "burp.cert"},
		{der, "", "burp.token"},
		{der, "wrong", "burp.token"},
	} {
		client := clientWith(t, burpapi.Options{
			URL: burp.URL(), Cert: c.cert, Token: func(context.Context) (string, error) { return c.token, nil },
		})
		wantError(t, errors.Join(client.Source.Connect(t.Context()), client.Close()), nil, c.want)
		burp.HangUp()
	}
	withoutTLS := clientOf(t, strings.Replace(burp.URL(), "https", "http", 1))
	wantError(t, withoutTLS.Source.Connect(t.Context()), burpapi.ErrUnreachable, "https")
	_, err := connect.New(burpapi.Options{URL: burp.URL(), Cert: file([]byte("text"))})
	wantError(t, err, nil, "burp.cert")
}

func TestOnlyOneBelayConnectsWhereOneIsServed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		options standin.Options
		streams int
	}{{agent(standin.Agent{}), 1}, {standin.Options{Older: true}, 1}, {standin.Options{}, 2}} {
		burp, _ := startBurp(t, c.options)
		dir := filepath.Join(t.TempDir(), "links")
		first := clientWith(t, burpapi.Options{URL: burp.URL(), Links: dir})
		second := clientWith(t, burpapi.Options{URL: strings.Replace(burp.URL(), "127.0.0.1", "localhost", 1), Links: dir})
		wantError(t, first.Source.Connect(t.Context()), nil, "")
		if err := second.Source.Connect(t.Context()); c.streams == 1 {
			wantError(t, err, burpapi.ErrHeld, strconv.Itoa(os.Getpid()))
		}
		if _, err := first.Source.Scope(t.Context()); err != nil || burp.Streams() != c.streams {
			t.Errorf("%d streams, not %d: %v", burp.Streams(), c.streams, err)
		}
		burp.HangUp()
		wantError(t, errors.Join(first.Close(), second.Source.Connect(t.Context())), nil, "")
	}
}
