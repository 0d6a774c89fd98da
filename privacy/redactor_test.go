package privacy

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/privacy/internal/detect/detecttest"
)

func mustRedactor(t testing.TB, o Options) *Redactor {
	t.Helper()
	r, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// wholeRedactorCases are like those in the tables of package detect, but need decoding or the search for copies.
var wholeRedactorCases = []string{
	"POST /in HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\nuser%5Bpassword%5D=«pw»&q=1'+OR+1=1--",
	`{"run":"sh -c \"curl -u alice:«pw»\" twice"}`,
	`{"password":"«pw»","message":"no user has «pw» here"}`,
	`{"body":"{\"secret\":\"«tok»\"}","next":"%2Fa%3Fsid%3D«hex»%26p%3D1"}`,
}

func allCases(t testing.TB) []string {
	return append(detecttest.ReadTables(t, "internal/detect/testdata"), wholeRedactorCases...)
}

var anyStandIn = regexp.MustCompile(MarkerPattern + `|host-[0-9a-f]{12}\.local`)

func TestEachCaseLosesItsSecretsAndNothingElse(t *testing.T) {
	t.Parallel()
	random, r := rand.New(rand.NewPCG(1, 1)), mustRedactor(t, Options{Mode: Strict})
	for _, c := range allCases(t) {
		text, _ := detecttest.Fill(random, c)
		out := r.Text(text).String()
		if anyStandIn.ReplaceAllString(out, "«»") != detecttest.Slot.ReplaceAllString(c, "«»") {
			t.Errorf("%q\nbecame %q", c, out)
		}
	}
}

func TestTheTripwireSeesWhatTheRulesLeaveExceptInOff(t *testing.T) {
	t.Parallel()
	token := seeded.Password("bob")
	r := mustRedactor(t, Options{Mode: Balanced, Known: &Known{}})
	if got := r.Text("X-Magic: " + token).Suspects(); !slices.Equal(got, []Suspect{{Value: token, Before: "X-Magic: "}}) {
		t.Errorf("got %q", got)
	}
	if got := r.Text("token=" + token).Suspects(); len(got) > 0 {
		t.Errorf("a hidden value is suspected: %q", got)
	}
	if len(r.In(Off).Text("X-Magic: "+token).Suspects()) > 0 {
		t.Error("the tripwire is set in OFF")
	}
}

func TestAPatternIsFoundInsideACredentialInOff(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Off, Patterns: []string{`ACME-\d+`}})
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("al:ACME-12345678"))
	if got := r.Text(header).String(); got != "Authorization: Basic [REDACTED]" {
		t.Error(got)
	}
}

func percentEncoded(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// encodings each wrap a text in a document of their own. decodings are their inverses, in the same order.
var (
	encodings = []func(string) string{
		func(s string) string { return `{"d":"` + inJSONString(s) + `"}` },
		func(s string) string { return "d=" + percentEncoded(s) },
		func(s string) string { return "<d>" + html.EscapeString(s) + "</d>" },
		func(s string) string { return "d " + base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string { return "d " + hex.EncodeToString([]byte(s)) },
	}
	decodings = []func(string) string{
		func(s string) string {
			var v struct{ D string }
			_ = json.Unmarshal([]byte(s), &v)
			return v.D
		},
		func(s string) string { plain, _ := url.PathUnescape(strings.TrimPrefix(s, "d=")); return plain },
		func(s string) string {
			return html.UnescapeString(strings.TrimSuffix(strings.TrimPrefix(s, "<d>"), "</d>"))
		},
		func(s string) string {
			plain, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, "d "))
			return string(plain)
		},
		func(s string) string { plain, _ := hex.DecodeString(strings.TrimPrefix(s, "d ")); return string(plain) },
	}
)

func TestPlantedSecretsVanishUnderAnyNesting(t *testing.T) {
	t.Parallel()
	random, r := rand.New(rand.NewPCG(3, 3)), mustRedactor(t, Options{Mode: Strict})
	for _, c := range allCases(t) {
		for range 6 {
			text, secrets := detecttest.Fill(random, c)
			nesting := make([]int, random.IntN(6))
			for i := range nesting {
				nesting[i] = random.IntN(len(encodings))
				text = encodings[nesting[i]](text)
			}
			if err := errors.Join(faultOf(r, text), secondPassFault(r, text)); err != nil {
				t.Error(err)
				break
			}
			if left := survivor(r.Text(text).String(), nesting, secrets); left != "" {
				t.Errorf("%q under encodings %v leaves %q", c, nesting, left)
				break
			}
		}
	}
}

// survivor returns the layer of out that still holds a secret.
func survivor(out string, nesting []int, secrets []string) string {
	for depth := len(nesting); ; depth-- {
		for _, secret := range secrets {
			if strings.Contains(out, secret) {
				return out
			}
		}
		if depth == 0 {
			return ""
		}
		out = decodings[nesting[depth-1]](out)
	}
}

func TestNestingPastTheLimitIsHidden(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced})
	for i, encode := range encodings {
		text := `a "plain" <note> & no more`
		for depth := 1; depth <= 10; depth++ {
			text = encode(text)
			if hidden := r.Text(text).String() != text; hidden != (depth > 8) {
				t.Errorf("encoding %d, %d deep: hidden is %v", i, depth, hidden)
			}
		}
	}
}

func TestSecretIsHiddenWhereverItIsCut(t *testing.T) {
	t.Parallel()
	random, r := rand.New(rand.NewPCG(4, 4)), mustRedactor(t, Options{Mode: Balanced})
	secret := detecttest.Token(random, 12) + "/" + detecttest.Token(random, 12)
	for _, c := range []string{
		"Set-Cookie: a=@", "X-Auth-Token: @", "Location: /cb?code=@", "\r\n" + `{"token":"@`, "\r\n<pwd>@", "\r\npassword: @",
		"\r\n" + `<input name="_csrf" value="@`, "\r\n" + `{"d":"{\"secret\":\"@`, "\r\nan echo of @", "\r\nn=%2Fa%3Fsid%3D@",
	} {
		lead, _, _ := strings.Cut("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"+c, "@")
		for _, spelling := range []string{secret, percentEncoded(secret)} {
			for n := 1; n <= len(spelling); n++ {
				x := httpmsg.Exchange{Request: []byte("GET / HTTP/1.1\r\n\r\n"), Response: []byte(lead + spelling[:n])}
				x.Partial.Response = true
				if strings.Contains(c, "echo") {
					x.Request = []byte("GET / HTTP/1.1\r\nX-API-Key: " + secret + "\r\n\r\n")
				}
				_, _, response := r.Exchange(x)
				if rest := anyStandIn.ReplaceAllString(response.String(), ""); !strings.HasPrefix(lead, rest) {
					t.Errorf("%q became %q", x.Response, response)
				}
			}
		}
	}
}

func TestCookieOfACommonWordBlanksNothing(t *testing.T) {
	t.Parallel()
	r := mustRedactor(t, Options{Mode: Balanced})
	const values = "e the admin script <script> password vulnerable administrator true 200 2026 /checkout en-US text/html"
	for _, name := range []string{"theme", "session"} {
		for value := range strings.FieldsSeq(values) {
			page := "<p>A note: " + value + " and more.</p>"
			x := httpmsg.Exchange{Response: []byte("HTTP/1.1 200 OK\r\nSet-Cookie: " + name + "=" + value + "\r\n\r\n" + page)}
			if _, _, response := r.Exchange(x); !strings.HasSuffix(response.String(), "=[STRIPPED]\r\n\r\n"+page) {
				t.Errorf("%s=%s gave %q", name, value, response)
			}
		}
	}
}

// madeUpJSON returns a value whose names and strings are those that the rules look for.
func madeUpJSON(random *rand.Rand, texts []string, depth int) any {
	names := strings.Fields("token password name value cookie id key host pin session note")
	switch choice := random.IntN(7); {
	case choice < 2 && depth > 0:
		object := map[string]any{}
		for range random.IntN(5) {
			object[names[random.IntN(len(names))]] = madeUpJSON(random, texts, depth-1)
		}
		return object
	case choice == 2 && depth > 0:
		return []any{madeUpJSON(random, texts, depth-1), madeUpJSON(random, texts, depth-1)}
	case choice == 3:
		return []any{true, nil, random.Int64(), -random.Float64() * 1e30, names[random.IntN(len(names))]}[random.IntN(5)]
	}
	text, _ := detecttest.Fill(random, texts[random.IntN(len(texts))])
	return text[:random.IntN(len(text)+1)]
}

func TestValidJSONStaysValid(t *testing.T) {
	t.Parallel()
	random, texts := rand.New(rand.NewPCG(5, 5)), allCases(t)
	for _, r := range everyRedactor(t) {
		for range 100 {
			text, err := json.Marshal(madeUpJSON(random, texts, 4))
			if err != nil {
				t.Fatal(err)
			}
			if out := r.Text(string(text)).String(); !json.Valid([]byte(out)) {
				t.Fatalf("%v: %s became %s", r.mode, text, out)
			}
		}
	}
}

func TestCopyWritesWhatTextReturns(t *testing.T) {
	t.Parallel()
	random, r := rand.New(rand.NewPCG(6, 6)), mustRedactor(t, Options{Mode: Strict})
	text, _ := detecttest.Fill(random, strings.Join(allCases(t), "\n"))
	var out bytes.Buffer
	if err := r.Copy(&out, []byte(text)); err != nil || out.String() != r.Text(text).String() {
		t.Errorf("Copy wrote %q, %v", &out, err)
	}
}

// BenchmarkKnownValues redacts the same text, which holds none of them but many that look alike.
func BenchmarkKnownValues(b *testing.B) {
	for _, shape := range []struct {
		name string
		make func(*rand.Rand) string
	}{
		{"tokens", func(random *rand.Rand) string { return detecttest.Token(random, 32) }},
		{"jwts", detecttest.JWT},
		{"short", func(random *rand.Rand) string { return detecttest.Token(random, 6+random.IntN(5)) }},
	} {
		random := rand.New(rand.NewPCG(7, 7))
		var text []byte
		for len(text) < 4<<20 {
			text = fmt.Appendf(text, `{"id":%d,"title":"oak shelf with two doors","summary":"%s","ref":"%s"},`, random.Uint32(),
				detecttest.String(random, 240, "bcdlmnrst", "aeiou", "bcdlmnrst", "aeiou", "nrst", " "), shape.make(random))
		}
		for _, count := range []int{10, 1000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, count), func(b *testing.B) {
				seen, engagement := make([]Sighting, count), &Known{}
				for i := range seen {
					seen[i] = Sighting{Kind: Password, Spelling: shape.make(random)}
				}
				engagement.Add(seen...)
				r := mustRedactor(b, Options{Mode: Balanced, Known: engagement})
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if err := r.Copy(io.Discard, text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
