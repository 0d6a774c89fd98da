package listener

import (
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseAddsTheScheme(t *testing.T) {
	if got, err := Parse("burp.example:1"); err != nil || got.String() != "http://burp.example:1" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := Parse(""); err == nil {
		t.Errorf("an empty address gives %v", got)
	}
}

// fakeListener serves data at /cert.
func fakeListener(t *testing.T, data []byte) *url.URL {
	t.Helper()
	routes := http.NewServeMux()
	routes.HandleFunc("/cert", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) })
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func TestRootsTrustTheCAFromTheListenerOrFromAFile(t *testing.T) {
	site := httptest.NewTLSServer(http.NotFoundHandler())
	defer site.Close()
	der := site.Certificate().Raw
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	for caFile, proxy := range map[string]*url.URL{"": fakeListener(t, der), file: fakeListener(t, nil)} {
		roots, err := Roots(t.Context(), proxy, caFile)
		if err != nil {
			t.Fatal(err)
		}
		connection, err := tls.Dial("tcp", site.Listener.Addr().String(), &tls.Config{RootCAs: roots})
		if err != nil {
			t.Fatalf("with the file %q: %v", caFile, err)
		}
		_ = connection.Close()
	}
}

func TestRootsSayHowToExportAMissingCA(t *testing.T) {
	proxy := fakeListener(t, []byte("<html>"))
	for _, caFile := range []string{"", filepath.Join(t.TempDir(), "absent")} {
		if _, err := Roots(t.Context(), proxy, caFile); err == nil || !strings.HasSuffix(err.Error(), ExportCA) {
			t.Errorf("with the file %q: %v", caFile, err)
		}
	}
}
