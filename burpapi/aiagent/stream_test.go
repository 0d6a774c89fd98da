package aiagent

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/mcpext"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
)

func connectTo(t *testing.T, burp *standin.Burp) burpapi.Client {
	client, err := mcpext.New(burpapi.Options{URL: burp.URL()}, func(ctx context.Context, server mcpext.Server) mcpext.Adapter {
		return detect(ctx, server, 150*time.Millisecond)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	if err := client.Source.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAStreamThatIsTakenIsNotFoughtFor(t *testing.T) {
	t.Parallel()
	burp, err := standin.Start(standin.Options{Agent: &standin.Agent{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	client := connectTo(t, burp)
	newcomer := connectTo(t, burp)
	readErr := client.Source.CheckHistory(t.Context())
	target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	_, sendErr := client.Actions.Sender.Send(t.Context(), target, []byte("GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n"))
	for _, err := range []error{readErr, sendErr} {
		if !errors.Is(err, burpapi.ErrUnreachable) || !strings.Contains(err.Error(), "another MCP client") {
			t.Errorf("got %v", err)
		}
	}
	if burp.Streams() != 2 || len(burp.Sent()) > 0 {
		t.Errorf("%d streams, and Burp got %+v", burp.Streams(), burp.Sent())
	}
	_ = newcomer.Close()
	for deadline := time.Now().Add(time.Minute); readErr != nil && time.Now().Before(deadline); {
		readErr = client.Source.CheckHistory(t.Context())
	}
	if readErr != nil {
		t.Errorf("after the other client has left: %v", readErr)
	}
}
