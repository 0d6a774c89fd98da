package privacy

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy/internal/detect/detecttest"
)

// An engagement is the least that restoring needs: what was hidden, by handle.
type engagement struct {
	*Redactor
	seen map[string][]Sighting
}

func newEngagement(t *testing.T, mode Mode) engagement {
	r, err := New(Options{Mode: mode, Salt: []byte("salt"), Known: &Known{}, Patterns: []string{`ACME-\d+`}})
	if err != nil {
		t.Fatal(err)
	}
	return engagement{r, map[string][]Sighting{}}
}

func (e engagement) redactRequest(request string) string {
	_, clean, _ := e.Exchange(httpmsg.Exchange{Target: httpmsg.Target{Host: "app.shop.example"}, Request: []byte(request)})
	for _, hidden := range clean.Hidden() {
		e.seen[hidden.Handle] = append(e.seen[hidden.Handle], hidden.Sighting)
	}
	return clean.String()
}

func (e engagement) restoreRequest(request string) (string, error) {
	restored, _, err := Restore(request, func(handle string, _ Place) ([]Sighting, error) {
		if e.seen[handle] == nil {
			return nil, errors.New("unknown handle")
		}
		return e.seen[handle], nil
	})
	return restored, err
}

func randomSecret(r *rand.Rand, alphabet string, n int) string {
	letters, text := []rune(alphabet), "k7"
	for range n {
		text += string(letters[r.IntN(len(letters))])
	}
	return text + "9z"
}

func asJSONString(v string) string {
	quoted, _ := json.Marshal(v)
	return string(quoted)
}

// randomRequest carries a few secrets, each in several places and spellings.
func randomRequest(r *rand.Rand) string {
	const alnum = detecttest.LettersAndDigits
	token, blob := randomSecret(r, alnum, 20), randomSecret(r, alnum+"+/", 30)+"=="
	odd := randomSecret(r, alnum+` "\&<>'%+=;é`, 12)
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	escape := url.QueryEscape
	target := pick("/a", "/files/"+token+"/x", "/a;jsessionid="+token) +
		pick("", "?token="+escape(blob)+"&n=1", "?ref=ACME-17&pwd="+escape(odd),
			"?next="+escape("https://sso.shop.example/in?sid="+escape(blob)))
	head := "Host: app.shop.example:8443\r\n" +
		pick("", "Cookie: a="+token+"; b="+escape(blob)+"; c=1\r\n", `Cookie: q="`+blob+"\"\r\n") +
		pick("", "Authorization: Bearer "+token+"\r\n",
			"Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("al:"+odd))+"\r\n") +
		pick("", "X-CSRF-Token: "+blob+"\r\n", "Referer: https://www.shop.example/?auth="+escape(blob)+"\r\n",
			"X-Forwarded-For: 10.1.2.3, 2001:db8::7\r\n")
	inner := `{"password":` + asJSONString(odd) + `,"n":1}`
	body := pick("\r\n",
		"Content-Type: application/json\r\n\r\n"+
			pick(inner, fmt.Sprintf(`{"pin": %d,"otp":"%[1]d"}`, 1000+r.IntN(1e8)),
				`{"q":`+asJSONString(inner)+"}",
				`{"tokens":["`+token+`","`+strings.ReplaceAll(blob, "/", `\/`)+`"]}`,
				`{"state":"`+base64.StdEncoding.EncodeToString([]byte(inner))+`"}`),
		"Content-Type: application/x-www-form-urlencoded\r\n\r\n"+
			pick("password="+escape(odd)+"&u=al", "q="+escape(inner), "user%5Btoken%5D="+escape(blob)),
		"Content-Type: text/xml\r\n\r\n<a secret=\""+html.EscapeString(odd)+"\"><token><![CDATA["+blob+"]]></token></a>",
		"Content-Type: multipart/form-data; boundary=b\r\n\r\n"+
			"--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n"+odd+"\r\n--b--\r\n")
	return "POST " + target + " HTTP/1.1\r\n" + head + body
}

func TestRestoringARedactedRequestGivesBackItsBytes(t *testing.T) {
	t.Parallel()
	r := newEngagement(t, Strict).Redactor
	for seed := range uint64(1000) {
		e := engagement{r.In(Mode(seed % 3)), map[string][]Sighting{}}
		request := randomRequest(rand.New(rand.NewPCG(seed, 0)))
		redacted := e.redactRequest(request)
		restored, err := e.restoreRequest(redacted)
		if err != nil || restored != request || e.mode == Strict && redacted == request {
			t.Fatalf("seed %d: %v\n%q\n%q\n%q", seed, err, request, redacted, restored)
		}
	}
}

func TestASecretIsEncodedForItsNewPlace(t *testing.T) {
	t.Parallel()
	const secret = `a b&"c"/<é>+1`
	e := newEngagement(t, Balanced)
	e.redactRequest("POST / HTTP/1.1\r\nContent-Type: application/json\r\n\r\n{\"password\":" + asJSONString(secret) + "}")
	marker := Marker(Password, e.keys.Handle(Sighting{Spelling: secret}))
	typed := func(mediaType, body string) string {
		return "POST / HTTP/1.1\r\nContent-Type: " + mediaType + "\r\n\r\n" + body
	}
	for c, want := range map[string]string{
		"GET /?p=@ HTTP/1.1\r\n\r\n":                                   url.QueryEscape(secret),
		"GET /a/@ HTTP/1.1\r\n\r\n":                                    url.PathEscape(secret),
		"GET /?next=%2Fa%3Fp%3D@ HTTP/1.1\r\n\r\n":                     url.QueryEscape(url.QueryEscape(secret)),
		"GET / HTTP/1.1\r\nX-P: @\r\n\r\n":                             secret,
		"GET / HTTP/1.1\r\nCookie: p=@\r\n\r\n":                        url.QueryEscape(secret),
		typed("application/x-www-form-urlencoded", "p=@"):              url.QueryEscape(secret),
		typed("application/x-www-form-urlencoded", "q=%22p%22%3A%22@"): url.QueryEscape(`a b&\"c\"/<é>+1`),
		typed("application/json", `{"p":"@"}`):                         `a b&\"c\"/<é>+1`,
		typed("application/json", `{"p": @}`):                          `"a b&\"c\"/<é>+1"`,
		typed("application/json", `{"q":"{\"p\":\"@\"}"}`):             `a b&\\\"c\\\"/<é>+1`,
		typed("text/xml", "<p>@</p>"):                                  html.EscapeString(secret),
	} {
		got, err := e.restoreRequest(strings.Replace(c, "@", marker, 1))
		if err != nil || got != strings.Replace(c, "@", want, 1) {
			t.Errorf("%q became %q, %v", c, got, err)
		}
	}
}

func TestASecretCannotSplitAHeader(t *testing.T) {
	t.Parallel()
	e := newEngagement(t, Balanced)
	redacted := e.redactRequest("GET /?token=ab%0D%0AX-Evil:%201 HTTP/1.1\r\n\r\n")
	marker := redacted[len("GET /?token="):strings.Index(redacted, " HTTP")]
	if got, err := e.restoreRequest("GET / HTTP/1.1\r\nX-A: " + marker + "\r\n\r\n"); !errors.Is(err, errLineBreak) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestHandlesAndAliases(t *testing.T) {
	t.Parallel()
	ours, theirs := NewKeys([]byte("salt")), NewKeys([]byte("other"))
	handle := ours.Handle(Sighting{Spelling: "a b/c"})
	for _, spelling := range []string{"a+b%2Fc", `a\u0020b\/c`, "a%2520b&#x2F;c"} {
		if got := ours.Handle(Sighting{Kind: Cookie, Spelling: spelling}); got != handle || len(got) != 10 {
			t.Errorf("%s has the handle %s, want %s", spelling, got, handle)
		}
	}
	if handle == theirs.Handle(Sighting{Spelling: "a b/c"}) || handle == ours.Handle(Sighting{Spelling: "a B/c"}) {
		t.Error("a handle ignores the salt or the secret's case")
	}
	key, _ := hkdf.Key(sha256.New, []byte("shop.example"), []byte("salt"), "burp-ai-agent:host", 32)
	want := fmt.Sprintf("host-%x.local", key[:6])
	if got := ours.Handle(Sighting{Kind: Host, Spelling: "Shop.Example"}); got != want {
		t.Errorf("the alias is %s, want %s", got, want)
	}
}
