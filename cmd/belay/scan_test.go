//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scanningHome has one flawed exchange in a file, and a backend for the scan that always gives this reply.
func scanningHome(t *testing.T, reply string) (home, traffic string) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/completions") {
			_, _ = io.WriteString(w, `{"data":[{"id":"small"}]}`)
			return
		}
		answer, _ := json.Marshal(reply)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s},\"finish_reason\":\"stop\"}]}\n\n", answer)
	}))
	t.Cleanup(model.Close)
	home = writeSettings(t, fmt.Sprintf("[scan]\nbackend = 'cheap'\n"+
		"[backends.cheap]\nkind = 'openai-compatible'\nmodel = 'small'\nbase_url = %q\n"+
		"[scope]\ninclude = ['https://shop.example']\n[burp]\nurl = 'off'\n", model.URL))
	traffic = filepath.Join(home, "cart.har")
	must(t, os.WriteFile(traffic, []byte(`{"log":{"entries":[
		{"request":{"method":"GET","url":"https://shop.example/cart?discount=100","headers":[]},
		"response":{"status":200,"headers":[{"name":"Content-Type","value":"text/plain"}],
		"content":{"text":"discount of 100 applied"}}}]}}`), 0o600))
	return home, traffic
}

func TestStoryOfTheModelScan(t *testing.T) {
	t.Parallel()
	home, traffic := scanningHome(t, `{"findings":[{"exchange":1,"title":"Discount set by the client","severity":"high",`+
		`"confidence":92,"cwe":602,"evidence":"discount of 100 applied"}]}`)
	p := openPane(t, 50, 30, home, traffic)
	p.sends("/scan state")
	p.sees("the model scan is off")
	p.sends("/scan on")
	p.sees("traffic in scope goes to cheap small (local)", "the model scan has 1 finding", "scan 1/1")
	p.sends("/scan off")
	p.sees("1 exchange read in 1 call, 1 finding")
	p.seesNo("scan 1/1")
	p.sends("/scan sent")
	p.sees("Sent 1 of 1", "GET /cart?discount=100")

	later := startPane(t, 120, 30, home, "scan", "--model")
	later.sees("0 exchanges read in 0 calls", "1 read before", "1 high", "exit 0")
}

func TestTheModelScanPrintsItsNotices(t *testing.T) {
	t.Parallel()
	home, traffic := scanningHome(t, "I would rather not.")
	belay(t, home, "import", traffic)
	command := commandIn(home, "belay", "scan", "--model")
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 {
		t.Errorf("belay ended with %v", command.ProcessState)
	}
	wantInOrder(t, "the output", string(out), "•", "the model gave no usable answer")
}
