package mcphttp

import (
	"crypto/x509"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/config"
)

func TestBelaysThatStartAtOnceAgree(t *testing.T) {
	paths := newEngagement(t)
	got := make([]string, 8)
	var all sync.WaitGroup
	for i := range got {
		all.Go(func() {
			secrets := &config.SealedSecrets{Paths: paths}
			token, err := (&Token{Secrets: secrets}).Get(t.Context())
			cert, _, certErr := certificate(config.Serve{}, secrets, "127.0.0.1")
			if err != nil || certErr != nil {
				t.Error(err, certErr)
				return
			}
			got[i] = token + " " + cert.Leaf.SerialNumber.String()
		})
	}
	all.Wait()
	token, _, _ := strings.Cut(got[0], " ")
	if random, _ := base64.RawURLEncoding.DecodeString(token); len(slices.Compact(got)) != 1 || len(random) != 32 {
		t.Errorf("got %q", got)
	}
	for name, start := range map[string]string{tokenFile: "ENC1:", keyFile: "ENC1:", certFile: "-----BEGIN CERTIFICATE"} {
		info, err := os.Stat(filepath.Join(paths.Engagement, name))
		must(t, err)
		data, _ := os.ReadFile(filepath.Join(paths.Engagement, name))
		text := string(data)
		leaks := strings.Contains(text, token) || strings.Contains(text, "PRIVATE")
		if !strings.HasPrefix(text, start) || leaks || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s has the mode %v and holds %q", name, info.Mode(), text)
		}
	}
}

func TestRotationReachesARunningServer(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		paths := newEngagement(t)
		b := newInMemory(t, paths, config.Serve{External: true}).start("4000")
		old := "Authorization: Bearer " + b.token()
		stream := b.open("GET", "/sse", nil, old)
		defer func() { _ = stream.Body.Close() }()

		token, err := (&Token{Secrets: &config.SealedSecrets{Paths: paths}}).Rotate() // as another process would
		must(t, err)
		since := time.Now()
		b.expect(401, "GET /sse", old)
		b.expect(200, "POST /mcp", "Authorization: Bearer "+token)
		_, _ = io.Copy(io.Discard, stream.Body)
		if time.Since(since) != time.Second {
			t.Errorf("the old stream ended after %v", time.Since(since))
		}
	})
}

func TestDamagedTokenAdmitsNobodyUntilRotated(t *testing.T) {
	paths := newEngagement(t)
	b := newTestServer(t, paths, config.Serve{External: true}).start("0")
	old := b.token()
	must(t, os.WriteFile(filepath.Join(paths.Engagement, tokenFile), []byte("ENC1:damaged"), 0o600))
	b.expect(401, "GET /sse", "Authorization: Bearer "+old)
	wantError(t, newTestServer(t, paths, config.Serve{}).try("0"), "rotate the token")
	token, err := b.Token.Rotate()
	must(t, err)
	b.expect(200, "POST /mcp", "Authorization: Bearer "+token)
}

func TestOwnToken(t *testing.T) {
	for length, want := range map[int]string{31: "serve.token has under 32", 32: ""} {
		token := newToken()[:length]
		b := newTestServer(t, newEngagement(t), config.Serve{External: true}).withToken(token).start("0")
		if got := b.state.Warning; !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%d characters: the warning is %q", length, got)
		}
		b.expect(200, "POST /mcp", "Authorization: Bearer "+token)
		_, err := b.Token.Rotate()
		wantError(t, err, "your own")
	}
}

func TestCertificateIsKeptUntilItNoLongerFits(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		secrets := &config.SealedSecrets{Paths: newEngagement(t)}
		var last *x509.Certificate
		expect := func(host string, renewed bool) {
			t.Helper()
			pair, file, err := certificate(config.Serve{}, secrets, host)
			must(t, err)
			published, _ := os.ReadFile(file)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(published)
			_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
			if err != nil || pair.Leaf.Equal(last) == renewed || pair.Leaf.IsCA || pair.Leaf.PublicKeyAlgorithm != x509.ECDSA {
				t.Errorf("%s: got %v; renewed should be %v", host, err, renewed)
			}
			last = pair.Leaf
		}
		expect("127.0.0.1", true)
		expect("::1", false)
		expect("box.example", true)
		time.Sleep(certLifetime - 2*day)
		expect("box.example", false)
		time.Sleep(3 * day)
		expect("box.example", true)
		must(t, os.WriteFile(filepath.Join(secrets.Paths.Engagement, keyFile), []byte("damaged"), 0o600))
		expect("box.example", true)
	})
}

func TestOwnCertificate(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		file := func() string {
			both, err := newCertificate("127.0.0.1")
			must(t, err)
			name := filepath.Join(t.TempDir(), "own.pem")
			must(t, os.WriteFile(name, []byte("\ufeff"+strings.ReplaceAll(both, "\n", "\r\n")), 0o600))
			return name
		}
		own, other := file(), file()
		try := func(cert, key string) error {
			b := newInMemory(t, config.Paths{}, config.Serve{External: true, Cert: cert, Key: key})
			err := b.try("4000")
			if err == nil && b.state.Cert != cert {
				t.Errorf("clients are to trust %q", b.state.Cert)
			}
			return err
		}
		must(t, try(own, own))
		wantError(t, try(own, other), "does not match")
		wantError(t, try(own, own+".gone"), "own.pem.gone")
		time.Sleep(certLifetime + day)
		wantError(t, try(own, own), "valid only from")
	})
}
