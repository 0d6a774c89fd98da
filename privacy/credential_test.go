package privacy

import (
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func TestWhichHeadersAreCredentials(t *testing.T) {
	t.Parallel()
	token := seeded.Token("token")
	for line, want := range map[string]bool{
		"Authorization: Basic YTpi":                     true,
		"X-Sid: " + token:                               true,
		"x-functions-key: " + token:                     true,
		"X-XSRF-TOKEN: " + token:                        true,
		"X-Anything: Bearer " + token:                   true,
		"X-Auth-User: ann":                              true,
		"X-WP-Nonce: 0a1b2c3d4e":                        true,
		"RequestVerificationToken: " + token:            true,
		"Referer: https://a.test/?token=" + token:       false,
		"Access-Control-Request-Headers: authorization": false,
		"X-Api-Key: ":                                   false,
		"X-Request-Id: " + token:                        false,
		"Idempotency-Key: " + token:                     false,
		"X-Author: ann":                                 false,
		"Cookie: sid=" + token:                          false,
	} {
		name, value, _ := strings.Cut(line, ": ")
		if got := IsCredential(httpmsg.Header{Name: name, Value: value}); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
