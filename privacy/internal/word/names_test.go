package word

import (
	"strings"
	"testing"
)

func TestRoleOf(t *testing.T) {
	for want, names := range map[Role]string{
		Password: "password user[password] DB_PASS newPassword password_confirmation dbpass pwd2 recovery_code security_answer upass",
		Secret: `token access_token X-API-Key apiKey APIKEY client_secret JSESSIONID session_id csrfmiddlewaretoken
			private_key SAMLResponse JWTs sid nonce screenoptionnonce _wpnonce_create-user NONCE_KEY`,
		SecretIfRandom: "sig X-Amz-Signature ticket X-User-Key LOGGED_IN_KEY",
		KeyOrCode:      "key code",
		Cookie:         "cookie Set-Cookie",
		NameField:      "name id user_name product_name phone_id nonce_name",
		ValueField:     "value content",
		Host:           "Host hostname mailserver_url server_name",
		HostIfHostLike: "broker",
		Email:          "email user_email emailAddress E-Mail",
		Phone:          "phone phone_number mobileNo billing[phone]",
		Card:           "card_number creditCard",
		NationalID:     "ssn national_id passportNumber tax_id",
		Birth:          "date_of_birth birthDate dob",
		Street:         "address street_address address_line_1 shippingAddress",
		PersonName:     "first_name lastname user[full_name] familyName",
		Person:         "author passenger customer_name billingName",
		NoRole:         "status_code public_key cache_key has_password bypass observer tokenizer inside token_url keyboard a _ 42",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := RoleOf([]byte(name)); got != want {
				t.Errorf("%s has role %d, want %d", name, got, want)
			}
		}
	}
}
