package privacy

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestEncodedTextIsNoCookieName(t *testing.T) {
	r := mustRedactor(t, Options{Mode: Balanced})
	encoded := base64.RawStdEncoding.EncodeToString([]byte("GET / HTTP/1.1\r\nCookie: sid=" + strings.Repeat("q7Zx", 6)))
	for label, stays := range map[string]bool{encoded: false, "SESS" + strings.Repeat("3fa9", 8): true, "CognitoIdentityServiceProvider.app.idToken": true} {
		for _, rest := range []string{"=x", "==x", "== a"} {
			if got := r.Text("Cookie: " + label + rest + "\r\n").String(); strings.Contains(got, label) != stays {
				t.Errorf("got %q", got)
			}
		}
	}
}
