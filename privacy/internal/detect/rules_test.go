package detect

import (
	"encoding/base64"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/privacy/internal/detect/detecttest"
)

func scan(input string, form Form) *Findings {
	var found Findings
	(&Detector{Hosts: true}).Scan(&found, []byte(input), Context{Form: form})
	return &found
}

// blanked returns the input with «» in the place of all that the rules would hide.
func blanked(input string, form Form) string {
	found := scan(input, form)
	var out strings.Builder
	at := int32(0)
	for span := range Merge(&found.Secrets, &found.Personal, &found.Hosts, &found.Opaque) {
		out.WriteString(input[at:span.Start] + "«»")
		at = span.End
	}
	return out.String() + input[at:]
}

// Each file of rules must have a table in testdata, with cases to find and near misses to leave.
func TestEachFamilyFindsItsValuesAndNothingElse(t *testing.T) {
	files, err := filepath.Glob("rule_*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no rules: %v", err)
	}
	for _, file := range files {
		family := strings.TrimSuffix(file, ".go")
		t.Run(family, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 1))
			cases := detecttest.ReadTable(t, filepath.Join("testdata", family+".txt"))
			nearMisses := slices.DeleteFunc(slices.Clone(cases), detecttest.Slot.MatchString)
			if len(nearMisses) == 0 || len(nearMisses) == len(cases) {
				t.Error("the table needs both cases with slots and near misses")
			}
			for _, c := range cases {
				input, _ := detecttest.Fill(random, c)
				form := AnyText
				if strings.HasPrefix(c, "GET /") || strings.HasPrefix(c, "HTTP/") {
					form = HTTPHead
				}
				if got := blanked(input, form); got != detecttest.Slot.ReplaceAllString(c, "«»") {
					t.Errorf("%q\nbecame %q", c, got)
				}
			}
		})
	}
}

func TestOnlyAnAmpersandEndsAValueInAForm(t *testing.T) {
	if got := blanked(`password=a b;"c"&q=1`, FormBody); got != "password=«»&q=1" {
		t.Errorf("got %q", got)
	}
}

func TestASecretHasTheKindOfItsRule(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for c, want := range map[string]Span{
		"Cookie: theme=«dark»": {Kind: Cookie},
		"Cookie: sid=«tok»":    {Kind: Cookie, Flags: Named},
		"?token=«jwt»":         {Kind: JWT},
		"?password=«pw»":       {Kind: Password},
		"?token=«tok»":         {Kind: Credential},
		"(«github»)":           {Kind: Key},
	} {
		input, _ := detecttest.Fill(random, c)
		if got := scan(input, AnyText).Secrets.last(); got.Kind != want.Kind || got.Flags != want.Flags {
			t.Errorf("%s gives %+v", c, got)
		}
	}
}

func TestEncodedTextIsNoCookieName(t *testing.T) {
	encoded := base64.RawStdEncoding.EncodeToString([]byte("GET / HTTP/1.1\r\nCookie: sid=" + strings.Repeat("q7Zx", 6)))
	for label, stays := range map[string]bool{
		encoded:                            false,
		"SESS" + strings.Repeat("3fa9", 8): true,
		"CognitoIdentityServiceProvider.app.idToken": true,
	} {
		for _, rest := range []string{"=x", "==x", "== a"} {
			if got := blanked("Cookie: "+label+rest+"\r\n", AnyText); strings.Contains(got, label) != stays {
				t.Errorf("got %q", got)
			}
		}
	}
}

// Real tokens do not take turns between alphabets: by chance one has no digit, or ends in a name.
func TestRulesFindTokensOfAnySpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, c := range detecttest.ReadTables(t, "testdata") {
		if !strings.Contains(c, "«tok»") {
			continue
		}
		for _, token := range awkwardTokens(random) {
			input, _ := detecttest.Fill(random, strings.ReplaceAll(c, "«tok»", token))
			if got := blanked(input, AnyText); strings.Contains(got, token[8:20]) {
				t.Errorf("%q became %q", input, got)
			}
		}
	}
}

func awkwardTokens(random *rand.Rand) (tokens []string) {
	const small, capitals = detecttest.SmallLetters, detecttest.Capitals
	for range 20 {
		for _, alphabet := range []string{detecttest.LettersAndDigits, small + capitals, capitals + "234567"} {
			tokens = append(tokens, detecttest.String(random, 32, alphabet))
		}
		tokens = append(tokens, detecttest.String(random, 30, small)+detecttest.String(random, 10, capitals))
	}
	for _, ending := range []string{"Pw", "Sid", "Key", "Id", "Pat", "Val", "Host", "Cookie"} {
		tokens = append(tokens, detecttest.String(random, 32, detecttest.LettersAndDigits)+ending)
	}
	return tokens
}

// A rule may find its value far ahead. What stands on the way there is still read.
func TestKeyIsFoundWhereverItStands(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, c := range detecttest.ReadTables(t, "testdata") {
		input, _ := detecttest.Fill(random, c)
		key, _ := detecttest.Fill(random, "«github»")
		for i := range len(input) + 1 {
			if got := blanked(input[:i]+" "+key+" "+input[i:], AnyText); strings.Contains(got, key[8:]) {
				t.Errorf("%q became %q", c, got)
				break
			}
		}
	}
}

func TestOneRuleShieldsNoValueFromAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, c := range []string{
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
		input, secrets := detecttest.Fill(random, c)
		got := blanked(input, AnyText)
		for _, secret := range secrets {
			if strings.Contains(got, secret) {
				t.Errorf("%q became %q", c, got)
			}
		}
	}
}

func TestMarkerShieldsNoSecret(t *testing.T) {
	secret := detecttest.Token(rand.New(rand.NewPCG(9, 9)), 12)
	for _, c := range []string{
		`{"token":"[REDACTED]@"}`, "Cookie: a=@[STRIPPED]", "/?sid=host-0123456789ab.local@", "/?sid=[REDACTED]@",
	} {
		if got := blanked(strings.Replace(c, "@", secret, 1), AnyText); strings.Contains(got, secret) {
			t.Errorf("%q became %q", c, got)
		}
	}
}

func TestStandInsAreNotFoundAgain(t *testing.T) {
	const input = `{"token":"[JWT_REDACTED:k3f7a2mq4x]"} //host-0123456789ab.local/?sid=[REDACTED] cookie=a=[STRIPPED]`
	if got := blanked(input, AnyText); got != input {
		t.Errorf("got %q", got)
	}
}
