package word

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestFewTokensPassForWords(t *testing.T) {
	const tries, small, digits = 20_000, "abcdefghijklmnopqrstuvwxyz", "0123456789"
	capital := strings.ToUpper(small)
	for _, c := range []struct {
		alphabet      string
		size, allowed int
	}{
		{small + capital + digits, 16, tries / 200},
		{small + capital + digits, 24, 0},
		{small + capital + digits + "-_", 32, 0},
		{small + capital, 32, tries / 2000},
		{capital + "234567", 32, tries / 2000},
		{small, 32, tries / 200},
	} {
		missed, token, random := 0, make([]byte, c.size), rand.New(rand.NewPCG(1, 2))
		for range tries {
			for i := range token {
				token[i] = c.alphabet[random.IntN(len(c.alphabet))]
			}
			if !Random(token) {
				missed++
			}
		}
		if missed > c.allowed {
			t.Errorf("%d of %d tokens of %d from %s pass for words", missed, tries, c.size, c.alphabet)
		}
	}
}

func TestNamesAndMasksAreNotRandom(t *testing.T) {
	for v := range strings.FieldsSeq(`webkitBackfaceVisibility jQueryAjaxCallbackMap XMLHttpRequestEventTarget
		usr_cnfrm_pswd_txt_bx correcthorsebatterystaple Benutzerverwaltungszugriff xxxxxxxxxxxxxxxxxxxxxxxx
		abcdefghijklmnopqrstuvwxyz application/x-www-form-urlencoded 2026-01-02T03:04:05Z`) {
		if Random([]byte(v)) {
			t.Errorf("%s counts as random", v)
		}
	}
}
