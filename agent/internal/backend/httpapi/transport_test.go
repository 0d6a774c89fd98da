package httpapi

import (
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// Go reads the proxy variables once, and exempts loopback from them, so this
// asks the transport, in a process of its own.
func TestTheEnvironmentNamesNoProxy(t *testing.T) {
	const proxy = "http://proxy.example:1"
	if os.Getenv("HTTPS_PROXY") != proxy {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "HTTPS_PROXY="+proxy, "NO_PROXY=other.example")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://llm.example", nil)
	transport, _ := newHTTPClient(nil, nil).Transport.(*http.Transport)
	if used, err := transport.Proxy(request); used != nil || err != nil {
		t.Errorf("the client would use %v, %v", used, err)
	}
}
