package connect_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync/atomic"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
)

func shop() httpmsg.Target { return httpmsg.Target{Host: "shop.example", Port: 8443, TLS: true} }

func repeater(ctx context.Context, client burpapi.Client, name string, request []byte) error {
	_, err := client.Actions.Controls.Stage(ctx, burpapi.Staged{
		Tool: burpapi.Tool{Name: "repeater_tab", Takes: burpapi.RawRequest}, Target: shop(),
		Contents: [][]byte{request}, Arguments: map[string]any{"tabName": name},
	})
	return err
}

func TestNormalizeConnectsFirst(t *testing.T) {
	t.Parallel()
	_, client := startBurp(t, standin.Options{})
	const post, refused = "POST / HTTP/1.1\r\nHost: a\r\n\r\n", ""
	for given, want := range map[string]string{
		post + "a\nb\\n\r":                     post + "a\nb\\n\r",
		"\nPOST / HTTP/1.1\nHost: a\n\nx\n":    post + "x\n",
		"POST / HTTP/1.1\r\nHost: a":           post,
		"GET /a\\name HTTP/1.1\r\n\r\n":        refused,
		"GET /a\\root HTTP/1.1\r\n\r\n":        refused,
		"GET / HTTP/1.1\r\nA: b\rC: d\r\n\r\n": refused,
		"\r\n":                                 refused,
	} {
		got, err := client.Actions.Sender.Normalize(t.Context(), shop(), []byte(given))
		if string(got) != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestSendCarriesAnyBytesBothWays(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer echo.Close()
	body := everyByte() + "é, httpResponse=null, messageAnnotations=x}"
	request := fmt.Appendf(nil, "POST /é HTTP/1.1\r\nHost: other.example\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		o.Routes = map[string]string{"shop.example:8443": echo.Listener.Addr().String()}
		burp, client := startBurp(t, o)
		response, err := client.Actions.Sender.Send(t.Context(), shop(), request)
		if m := httpmsg.Parse(response.Bytes); err != nil || m.Line != "HTTP/1.1 200 OK" || string(m.Body) != body {
			t.Errorf("got %q, %v", response, err)
		}
		want := []standin.Sent{{Tool: "send_http1_request", Target: shop(), Request: request}}
		if !reflect.DeepEqual(burp.Sent(), want) {
			t.Errorf("Burp sent %+v", burp.Sent())
		}
	})
}

func TestRepeaterStagesWithOrWithoutAName(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		burp, client := startBurp(t, o)
		request := []byte(getRoot + everyByte())
		err := errors.Join(repeater(t.Context(), client, "", request), repeater(t.Context(), client, "idor", request))
		tab := standin.Sent{Tool: "create_repeater_tab", Target: shop(), Request: request}
		if err != nil || !reflect.DeepEqual(burp.Sent(), []standin.Sent{tab, tab}) {
			t.Errorf("got %+v, %v", burp.Sent(), err)
		}
	})
}

func TestRefusedSendsSendNothing(t *testing.T) {
	t.Parallel()
	burp, client := startBurp(t, standin.Options{Dialog: func(context.Context, string) bool { return false }})
	if _, err := client.Actions.Sender.Send(t.Context(), shop(), []byte(getRoot)); !errors.Is(err, burpapi.ErrDenied) {
		t.Errorf("got %v; want a denial", err)
	}
	if err := repeater(t.Context(), client, "", []byte("GET / HTTP/1.1\n\n")); err == nil {
		t.Error("a request that Burp would rewrite was taken")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := repeater(cancelled, client, "", []byte(getRoot)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want the cancel", err)
	}
	if len(burp.Sent()) > 0 {
		t.Errorf("Burp got %+v", burp.Sent())
	}
}

func TestLostAnswerIsUnknownAndNotRetried(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		var asked atomic.Int32
		o.Dialog = func(running context.Context, _ string) bool { asked.Add(1); giveUp(); <-running.Done(); return true }
		_, client := startBurp(t, o)
		if _, err := client.Actions.Sender.Send(ctx, shop(), []byte(getRoot)); !errors.Is(err, burpapi.ErrOutcomeUnknown) {
			t.Errorf("got %v; want an unknown outcome", err)
		}
		if _, err := client.Source.Scope(t.Context()); err != nil || asked.Load() != 1 {
			t.Errorf("Burp was asked %d times, and the next call gave %v", asked.Load(), err)
		}
	})
}

func TestTheCertificateCheckIsNamedOnlyWhereItMayBeTheCause(t *testing.T) {
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	secure, plain := httpmsg.Target{Host: "gone.example", Port: 443, TLS: true}, httpmsg.Target{Host: "gone.example", Port: 80}
	routes := map[string]string{"shop.example:443": site.Listener.Addr().String()}
	_, official := startBurp(t, standin.Options{})
	_, agent := startBurp(t, standin.Options{Agent: &standin.Agent{}, Routes: routes})
	passed := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	if _, err := agent.Actions.Sender.Send(t.Context(), passed, []byte(getRoot)); err != nil {
		t.Fatal(err)
	}
	site.Close()
	for name, c := range map[string]struct {
		client burpapi.Client
		target httpmsg.Target
		named  bool
	}{
		"TLS": {agent, secure, true}, "no TLS": {agent, plain, false},
		"it has answered before": {agent, passed, false}, "PortSwigger's": {official, secure, false},
	} {
		_, err := c.client.Actions.Sender.Send(t.Context(), c.target, []byte(getRoot))
		if !errors.Is(err, burpapi.ErrNoResponse) || errors.Is(err, burpapi.ErrCertificate) != c.named {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestIntruderGetsPositionsAsItsExtensionTakesThem(t *testing.T) {
	t.Parallel()
	const marked = "GET /§é§ HTTP/1.1\r\n\r\n"
	for _, c := range []struct {
		options               standin.Options
		tool, request, points string
	}{
		{tool: "intruder_prepare", request: "GET /\xa7é\xa7 HTTP/1.1\r\n\r\n", points: "<nil>"},
		{options: agent(standin.Agent{}), tool: "intruder", request: "GET /\xa7é\xa7 HTTP/1.1\r\n\r\n", points: "<nil>"},
		{options: agent(standin.Agent{}), tool: "intruder_prepare", request: "GET /é HTTP/1.1\r\n\r\n", points: "[map[end:7 start:5]]"},
	} {
		burp, client := startBurp(t, c.options)
		_, err := client.Actions.Controls.Stage(t.Context(), burpapi.Staged{
			Tool: toolNamed(c.tool), Target: shop(), Contents: [][]byte{[]byte(marked)}, Arguments: map[string]any{"mode": "sniper"},
		})
		if err != nil {
			t.Fatal(err)
		}
		sent := burp.Sent()[0]
		points := fmt.Sprint(burp.Calls(sent.Tool)[0].Arguments["insertionPoints"])
		if string(sent.Request) != c.request || points != c.points ||
			client.Actions.Controls.KeepsPositions(c.tool) != (points != "<nil>") {
			t.Errorf("%s got %q with the positions %s", sent.Tool, sent.Request, points)
		}
	}
}
