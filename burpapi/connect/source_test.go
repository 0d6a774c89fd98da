package connect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/internal/demo/standin"
	"belay/internal/porttest"
)

const (
	getRoot = "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n"
	okHead  = "HTTP/1.1 200 OK\r\n\r\n"
)

func clientOf(t *testing.T, address string) burpapi.Client {
	return clientWith(t, burpapi.Options{URL: address})
}

func startBurp(t *testing.T, o standin.Options) (*standin.Burp, burpapi.Client) {
	t.Helper()
	burp, err := standin.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	return burp, clientOf(t, burp.URL())
}

func bothGenerations(t *testing.T, test func(*testing.T, standin.Options)) {
	t.Run("1.3.0", func(t *testing.T) { test(t, standin.Options{}) })
	t.Run("newer", func(t *testing.T) { test(t, standin.Options{Newer: true}) })
}

func everyByte() string {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return string(all)
}

func pullAll(t *testing.T, o standin.Options, rows [][2]string) []align.Row {
	t.Helper()
	burp, client := startBurp(t, o)
	for _, row := range rows {
		burp.Add([]byte(row[0]), []byte(row[1]))
	}
	pulled, _, err := client.Source.(align.Pager).Page(t.Context(), 0, len(rows)+1)
	if err != nil || len(pulled) != len(rows) {
		t.Fatalf("got %d rows of %d, %v", len(pulled), len(rows), err)
	}
	return pulled
}

func TestWholeItemsKeepTheirBytes(t *testing.T) {
	t.Parallel()
	rows := [][2]string{
		{getRoot, okHead + "café 日本語 🧗\n\n\"\\u0041"},
		{getRoot + everyByte(), okHead + everyByte()},
		{"GET / HTTP/1.1\r\nHost: shop.example:3000\r\n\r\n", ""},
		{"GET /no-host\r\n\r\n", okHead},
		{"", ""},
	}
	targets := []string{"https://shop.example:443", "https://shop.example:443", "http://shop.example:3000"}
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		for i, x := range pullAll(t, o, rows) {
			if string(x.Request) != rows[i][0] || string(x.Response) != rows[i][1] || x.Partial.Any() {
				t.Errorf("row %d: got %+v", i, x)
			}
			if i < len(targets) && (x.Target.String() != targets[i] || !x.Guessed) {
				t.Errorf("row %d: got %s, guessed %t; want the guess %s", i, x.Target, x.Guessed, targets[i])
			}
		}
	})
}

// The request grows a byte at a time, which moves the cut through all that
// follows it: escapes, punctuation, keys and the word for no response.
func TestCutAtAnyPointLeavesATruePrefix(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int) (text string) {
		pieces := []string{"\x00", "\x1b", `"`, `\`, `\u`, "\r\n", "é", "\xff", "a", `","`}
		for range n {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	var rows [][2]string
	tail, body := noise(20), noise(20)
	for padding := 4650; padding < 4970; padding++ {
		request := getRoot + strings.Repeat("x", padding) + tail
		rows = append(rows, [2]string{request, okHead + body}, [2]string{request, ""})
	}
	for range 40 {
		rows = append(rows, [2]string{getRoot + noise(random.IntN(1500)), okHead + noise(random.IntN(1500))})
	}
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		seen := map[bool]int{}
		for i, x := range pullAll(t, o, rows) {
			request, response := []byte(rows[i][0]), []byte(rows[i][1])
			if !bytes.HasPrefix(request, x.Request) || !bytes.HasPrefix(response, x.Response) || x.Target.Host != "shop.example" {
				t.Fatalf("row %d is not the start of what Burp holds: %+v", i, x)
			}
			lost := len(request) + len(response) - len(x.Request) - len(x.Response)
			if lost > 0 && (!x.Partial.Any() || len(x.Request)+len(x.Response) < 4900/len(`\u0000`)) {
				t.Fatalf("row %d lost %d bytes; partial: %t", i, lost, x.Partial.Any())
			}
			seen[x.Partial.Any()]++
		}
		if seen[true] == 0 || seen[false] == 0 {
			t.Errorf("the rows do not straddle the limit: %v", seen)
		}
	})
}

func TestHistoryDenied(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(t *testing.T, o standin.Options) {
		o.Dialog = func(context.Context, string) bool { return false }
		_, client := startBurp(t, o)
		if err := client.Source.CheckHistory(t.Context()); !errors.Is(err, burpapi.ErrDenied) {
			t.Errorf("got %v; want a denial", err)
		}
		if rows, _, err := client.Source.(align.Pager).Page(t.Context(), 1, 10); len(rows) > 0 || err != nil {
			t.Errorf("past offset 0: got %v, %v; want an empty page", rows, err)
		}
	})
}

func TestScopeLeavesOtherOptionsBehind(t *testing.T) {
	t.Parallel()
	_, client := startBurp(t, standin.Options{Scope: []string{"https://shop.example"}})
	options, err := client.Source.Scope(t.Context())
	if err != nil || !bytes.Contains(options, []byte("shop.example")) || bytes.Contains(options, []byte("tester")) {
		t.Errorf("got %s, %v", options, err)
	}
}

func TestUnreachableNamesTheCause(t *testing.T) {
	page := httptest.NewServer(http.NotFoundHandler())
	defer page.Close()
	for address, want := range map[string]string{porttest.FreeURL(t): "nothing answers", page.URL: "status 404"} {
		client := clientOf(t, address)
		readErr := client.Source.CheckHistory(t.Context())
		_, sendErr := client.Actions.Sender.Send(t.Context(), shop(), []byte(getRoot))
		for _, err := range []error{readErr, sendErr} {
			if !errors.Is(err, burpapi.ErrUnreachable) || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v; want %q", err, want)
			}
		}
	}
}

func TestTheStreamIsFoundWithOrWithoutSSEInTheAddress(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]standin.Options{"at the root": {}, "at /sse": {Agent: &standin.Agent{}}} {
		for _, path := range []string{"", "/", "/sse", "/sse/"} {
			burp, _ := startBurp(t, options)
			if err := clientOf(t, burp.URL()+path).Source.Connect(t.Context()); err != nil {
				t.Errorf("a stream %s, with %q in the address: %v", name, path, err)
			}
		}
	}
}

func TestSSEInTheAddressKeepsNoSecondBelayFromPortSwiggers(t *testing.T) {
	t.Parallel()
	burp, _ := startBurp(t, standin.Options{})
	options := burpapi.Options{URL: burp.URL() + "/sse", Links: t.TempDir()}
	for range 2 {
		if err := clientWith(t, options).Source.Connect(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

func TestARefusedNameIsExplained(t *testing.T) {
	t.Parallel()
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer refusing.Close()
	err := clientOf(t, refusing.URL).Source.Connect(t.Context())
	for _, want := range []string{"Burp refused the name " + refusing.Listener.Addr().String(), "WSL", "networkingMode=mirrored"} {
		if !errors.Is(err, burpapi.ErrUnreachable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestCheckGivesEachExtensionsAdvice(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		options       standin.Options
		found, advice string
	}{
		{found: "PortSwigger's MCP Server; its history and scope can be read"},
		{options: agent(standin.Agent{Disabled: []string{"project_options_get"}}), found: "its history can be read", advice: "[scope]"},
		{options: agent(standin.Agent{Privacy: "STRICT"}), found: "burp-ai-agent; its history and scope", advice: "privacy mode"},
	} {
		_, client := startBurp(t, c.options)
		found, advice, err := burpapi.Check(t.Context(), client.Source)
		all := strings.Join(advice, "\n")
		if err != nil || !strings.Contains(found, c.found) || !strings.Contains(all, c.advice) || (all == "") != (c.advice == "") {
			t.Errorf("got %q, %q, %v", found, advice, err)
		}
	}
}
