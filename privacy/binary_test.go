package privacy

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/privacy/internal/detect/detecttest"
)

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("gzip failed")
	}
	return packed.String()
}

func TestNearlyBinaryTextRedactsTwiceAsOnce(t *testing.T) {
	t.Parallel()
	const head = "HTTP/1.1 200 OK\r\nContent-Type: "
	carriers := map[string]func(string) string{
		"bare":    func(s string) string { return s },
		"body":    func(s string) string { return head + "text/plain\r\n\r\n" + s },
		"gzip":    func(s string) string { return head + "text/plain\r\nContent-Encoding: gzip\r\n\r\n" + gzipped(t, s) },
		"latin-1": func(s string) string { return head + "text/plain; charset=iso-8859-1\r\n\r\ncaf\xe9 " + s },
		"part": func(s string) string {
			return head + "multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/plain\r\n\r\n" + s + "\r\n--b--\r\n"
		},
	}
	random := rand.New(rand.NewPCG(5, 5))
	for name, carry := range carriers {
		for controls := range 12 {
			secret := detecttest.Token(random, 400)
			text := carry(fmt.Sprintf("token=%s and a probe: %s", secret, strings.Repeat("\x00", controls)))
			for _, o := range []Options{{Mode: Balanced}, {Mode: Strict, Known: &Known{}}, {Mode: Off, Patterns: []string{`\w{400}`}}} {
				r := mustRedactor(t, o)
				once := r.Text(text).String()
				if err := secondPassFault(r, text); err != nil || strings.Contains(once, secret) {
					t.Fatalf("%s, %d controls: got %q: %v", name, controls, once, err)
				}
				if controls < 2 && !strings.Contains(once, "and a probe") {
					t.Errorf("%s, %d controls: the rest is lost: %q", name, controls, once)
				}
				var copied strings.Builder
				if err := r.Copy(&copied, []byte(text)); err != nil || o.Known == nil && copied.String() != once {
					t.Errorf("%s, %d controls: Copy gave %q and Text %q: %v", name, controls, copied.String(), once, err)
				}
			}
		}
	}
}
