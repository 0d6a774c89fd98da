package madeup

import "testing"

func TestLuhnDigitMatchesTheTextbookExamples(t *testing.T) {
	for number, want := range map[string]string{"7992739871": "3", "1789372997": "4", "19": "0"} {
		if got := luhnDigit(number); got != want {
			t.Errorf("luhnDigit(%s) = %s, want %s", number, got, want)
		}
	}
}

func TestIBANCheckDigitsMatchTheTextbookExamples(t *testing.T) {
	for _, c := range []struct{ country, account, want string }{
		{"GB", "WEST12345698765432", "82"},
		{"DE", "370400440532013000", "89"},
	} {
		if got := ibanCheckDigits(c.country, c.account); got != c.want {
			t.Errorf("ibanCheckDigits(%s, %s) = %s, want %s", c.country, c.account, got, c.want)
		}
	}
}
