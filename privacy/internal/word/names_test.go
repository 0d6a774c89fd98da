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
		SecretIfRandom: "sig X-Amz-Signature ticket",
		KeyOrCode:      "key code",
		Cookie:         "cookie Set-Cookie",
		NameField:      "name id",
		ValueField:     "value content",
		Host:           "Host hostname",
		NoRole:         "status_code public_key cache_key has_password author passenger tokenizer inside token_url keyboard a _ 42",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := RoleOf([]byte(name)); got != want {
				t.Errorf("%s has role %d, want %d", name, got, want)
			}
		}
	}
}
