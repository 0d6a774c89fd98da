//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/samples"
)

// recording returns the exchanges of a real application's capture.
func recording(t *testing.T, name string) (all []httpmsg.Exchange) {
	har := samples.Capture(t, name)
	for item, err := range burpapi.ReadExport(bytes.NewReader(har), "") {
		must(t, err)
		if len(item.Exchange.Request) > 0 {
			all = append(all, item.Exchange)
		}
	}
	return all
}

// servePage plays the application for one page: the recorded body for the recorded login, and a refusal for anything else.
func servePage(t *testing.T, page httpmsg.Exchange) (address string) {
	request, response := httpmsg.Parse(page.Request), httpmsg.Parse(page.Response)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != request.Path() || r.Header.Get("Cookie") != request.Get("Cookie") {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", response.Get("Content-Type"))
		w.Header().Set("Content-Length", strconv.Itoa(len(response.Body)))
		_, _ = w.Write(response.Body)
	}))
	t.Cleanup(site.Close)
	return site.Listener.Addr().String()
}

// toolsOtherThan returns the names of all tools but one, as a TOML array.
func toolsOtherThan(t *testing.T, kept string) string {
	var names []string
	for line := range bytes.Lines(belay(t, t.TempDir(), "--burp", "off", "tools", "--json")) {
		var tool toolRecord
		must(t, json.Unmarshal(line, &tool))
		if tool.Name != kept {
			names = append(names, strconv.Quote(tool.Name))
		}
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func TestGiteaFromHistoryToAnApprovedReplay(t *testing.T) {
	t.Parallel()
	traffic := recording(t, "gitea")
	at := slices.IndexFunc(traffic, func(x httpmsg.Exchange) bool {
		return bytes.HasPrefix(x.Request, []byte("GET /alice/payroll/issues/1 ")) && httpmsg.Parse(x.Response).Status() == http.StatusOK
	})
	page, id := traffic[at], strconv.Itoa(at+1)
	model := startLlama(t, "--call", `again=exchange_replay {"id": `+id+`}`)
	// The model's time grows with the square of the prompt, and a byte is a token. TestStoryOnRealLlamaServer offers it every tool.
	settings := llamaSettings(model) + "[tools]\ndisabled = " + toolsOtherThan(t, "exchange_replay")
	for _, width := range []int{50, 120} { // in turn, as the server has one slot
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			burp, err := standin.Start(standin.Options{
				Scope: []string{page.Target.URL("/")}, Routes: map[string]string{page.Target.Authority(): servePage(t, page)},
			})
			must(t, err)
			t.Cleanup(func() { _ = burp.Close() })
			for _, x := range traffic {
				burp.Add(x.Request, x.Response)
			}
			home := writeSettings(t, settings)
			p := openPane(t, width, 50, home, "--burp", burp.URL(), "--unsafe")
			p.sees(fmt.Sprint("Burp ● ", len(traffic)))
			if stored := belay(t, home, "show", id); bytes.Contains(stored, []byte("</html>")) {
				t.Fatal("Burp did not cut the page")
			}

			p.sends("hello @" + id)
			p.sees("+ #", "Hello from the tiny model.")
			p.sends("@again")
			p.sees("╭ Send 1 request", "in scope", "/alice/payroll/issues/1")
			p.answers("y")
			p.sees("✓ ", "The tool has answered.")

			sent := burp.Sent()
			if len(sent) != 1 || sent[0].Target != page.Target {
				t.Fatalf("Burp sent %d requests, or not to %v", len(sent), page.Target)
			}
			replayed := string(belay(t, home, "show", strconv.Itoa(len(traffic)+1)))
			if !strings.HasSuffix(replayed, string(httpmsg.Parse(page.Response).Body)) {
				t.Errorf("the replay did not bring the whole page: %.300q", replayed)
			}
		})
	}
}
