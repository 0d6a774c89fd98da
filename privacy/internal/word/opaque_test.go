package word

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhatPeopleWriteIsNotOpaque(t *testing.T) {
	for w := range strings.FieldsSeq(`getElementsByTagNameNS2FromTheWholeDocument TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
		ECDHE-ECDSA-CHACHA20-POLY1305 x86_64-pc-linux-gnu node_modules_pnpm_monaco-editor_0_53_0_node_modules
		__WEBPACK_IMPORTED_MODULE_12__ INV2024000123456 Screenshot20260102T101500 2026-01-02T10-15-00Z 0123456789abcdef
		ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 00000000-0000-0000-0000-000000000000 ffffffff00000000
		Rindfleischetikettierungsueberwachung lentokonesuihkuturbiinimoottori 12345678901234567890 convertUTF16ToUTF8Array
		createVector3FromMatrix4x4 XMLHttpRequestUpload`) {
		if Opaque([]byte(w)) {
			t.Errorf("%s is taken for a token", w)
		}
	}
}

func TestFewTokensEscapeOpaque(t *testing.T) {
	const tries, small, capitals, digits = 20_000, "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		alphabet         string
		length, per10000 int
	}{
		{digits + "abcdef", 16, 20}, {digits + "abcdef", 32, 1},
		{small + capitals + digits, 16, 50}, {small + capitals + digits, 20, 10}, {small + capitals + digits, 32, 1},
		{small + capitals + digits + "-_", 22, 50}, {small + capitals + digits + "-_", 43, 1},
		{small + digits, 20, 100}, {small + digits, 32, 10},
		{capitals + "234567", 16, 500}, {capitals + "234567", 32, 50},
		{small + capitals, 32, 10}, {small, 32, 200},
	} {
		missed, token := 0, make([]byte, c.length)
		for range tries {
			for i := range token {
				token[i] = c.alphabet[random.IntN(len(c.alphabet))]
			}
			if !Opaque(token) {
				missed++
			}
		}
		t.Logf("%d of %d: %d missed", c.length, len(c.alphabet), missed)
		if missed*10_000 > c.per10000*tries {
			t.Errorf("%d characters out of %d: %d of %d are missed", c.length, len(c.alphabet), missed, tries)
		}
	}
}

func TestWhichPasswordsAreWellKnown(t *testing.T) {
	for want, passwords := range map[bool]string{
		true:  "000000 123456 654321 121212 100000 ffffff abc123 qwerty Password1 password123 admin123 changeme wordpress",
		false: "839201 Password1! P@ssw0rd Summer2024 admin8317 marmalade7",
	} {
		for password := range strings.FieldsSeq(passwords) {
			if WellKnown([]byte(password)) != want {
				t.Errorf("%s: want %t", password, want)
			}
		}
	}
}
