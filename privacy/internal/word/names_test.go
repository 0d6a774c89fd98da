package word

import (
	"strings"
	"testing"
)

func TestRoleOf(t *testing.T) {
	for want, names := range map[Role]string{
		Password: "password user[password] DB_PASS newPassword password_confirmation dbpass pwd2 recovery_code security_answer",
		Secret: `token access_token X-API-Key apiKey APIKEY client_secret JSESSIONID session_id csrfmiddlewaretoken
			private_key SAMLResponse JWTs sid`,
		Doubtful: "sig X-Amz-Signature ticket",
		Bare:     "key code",
		Cookie:   "cookie Set-Cookie",
		Label:    "name id",
		Holder:   "value content",
		Place:    "Host hostname",
		Plain:    "status_code public_key cache_key has_password author passenger tokenizer inside token_url keyboard a _ 42",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := RoleOf([]byte(name)); got != want {
				t.Errorf("%s has role %d, want %d", name, got, want)
			}
		}
	}
}
