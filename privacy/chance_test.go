package privacy

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const lettersAndDigits = smallLetters + capitalLetters + decimalDigits

// Real tokens do not take turns between alphabets: by chance one has no digit, or ends in a name.
func TestRulesHideTokensOfAnySpelling(t *testing.T) {
	random, r := rand.New(rand.NewPCG(3, 3)), mustRedactor(t, Options{Mode: Balanced})
	for _, form := range allRuleCases() {
		if !strings.Contains(form, "«tok»") {
			continue
		}
		for _, token := range awkwardTokens(random) {
			text, _ := fillSlots(random, strings.ReplaceAll(form, "«tok»", token))
			if out := r.Text(text).String(); strings.Contains(out, token[8:20]) {
				t.Errorf("%q became %q", text, out)
			}
		}
	}
}

func awkwardTokens(random *rand.Rand) (tokens []string) {
	for range 20 {
		for _, alphabet := range []string{lettersAndDigits, smallLetters + capitalLetters, capitalLetters + "234567"} {
			tokens = append(tokens, madeUp(random, 32, alphabet))
		}
		tokens = append(tokens, madeUp(random, 30, smallLetters)+madeUp(random, 10, capitalLetters))
	}
	for _, name := range []string{"Pw", "Sid", "Key", "Id", "Pat", "Val", "Host", "Cookie"} {
		tokens = append(tokens, madeUp(random, 32, lettersAndDigits)+name)
	}
	return tokens
}

// A rule may find its value far ahead. What stands on the way there is still read.
func TestKeyIsHiddenWhereverItStands(t *testing.T) {
	random, r := rand.New(rand.NewPCG(4, 4)), mustRedactor(t, Options{Mode: Balanced})
	for _, form := range allRuleCases() {
		text, _ := fillSlots(random, form)
		key, _ := fillSlots(random, "«github»")
		for i := range len(text) + 1 {
			if out := r.Text(text[:i] + " " + key + " " + text[i:]).String(); strings.Contains(out, key[8:]) {
				t.Errorf("%q became %q", form, out)
				break
			}
		}
	}
}

func TestOneRuleShieldsNoValueFromAnother(t *testing.T) {
	random, r := rand.New(rand.NewPCG(5, 5)), mustRedactor(t, Options{Mode: Balanced})
	for _, form := range []string{
		`init("«github»Pw", "«tok»")`,
		`<textarea name="secret" data-url="/save?token=«tok»">«pw»</textarea>`,
		`<td>DB_PASSWORD</td><td data-token="«tok»">«pw»</td>`,
		"Set-Cookie: a=«hex»; Path=/reset/«tok», b=«pw»",
		"Cookie: «github»=«pw»",
		`<p>Password: <span data-token="«tok»">«pw»</span></p>`,
		"run -u cookie:a=«pw»; b=«tok»",
		`run -u tokens:["«tok»", "«hex»"]`,
		"run -u token:Bearer «pw»",
		"curl -u josé:«pw»",
		`the admin-user note:setItem("token", "«tok»")`,
		"the admin-user note:<td>password</td> <td>«pw»</td>",
		"jdbc:oracle:host:scott/«pw»@db",
	} {
		text, secrets := fillSlots(random, form)
		out := r.Text(text).String()
		for _, secret := range secrets {
			if strings.Contains(out, secret) {
				t.Errorf("%q became %q", form, out)
			}
		}
	}
}
