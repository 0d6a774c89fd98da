package privacy

import (
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/privacy/internal/detect/detecttest"
)

// roughPatterns match across JSON's punctuation, numbers, literals and escapes.
var roughPatterns = []string{`ACME-\d+`, `\d{3}`, `":.`, `ru`, `u00`, `,\s*"n`}

// everyRedactor returns one for each mode: plain, with patterns, and with an engagement as well.
func everyRedactor(t testing.TB) (all []*Redactor) {
	engagement := &Known{}
	random := rand.New(rand.NewPCG(2, 2))
	for _, c := range allCases(t) {
		text, _ := detecttest.Fill(random, c)
		engagement.AddText(text)
	}
	engagement.Add(Sighting{Kind: Custom, Spelling: "oak"}, Sighting{Kind: Custom, Spelling: "Project Falcon"})
	for mode := Strict; mode <= Off; mode++ {
		for _, o := range []Options{{}, {Patterns: roughPatterns}, {Patterns: roughPatterns[:1], Known: engagement}} {
			o.Mode = mode
			all = append(all, mustRedactor(t, o))
		}
	}
	return all
}

// faultOf returns the promise that r breaks on a text, if any.
func faultOf(r *Redactor, text string) error {
	cut := httpmsg.Partial{Request: true, Response: true}
	for _, x := range []httpmsg.Exchange{
		{Request: []byte(text), Response: []byte("HTTP/1.1 200 OK\r\n\r\n" + text), Partial: cut},
		{Request: []byte("POST / HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n" + text), Response: []byte(text)},
		{Request: []byte("GET /token HTTP/1.1\r\n\r\n"), Response: []byte(response("text/javascript", text))},
		{Response: []byte(response("text/html", text+"<script>"+text))},
	} {
		r.Exchange(x)
	}
	once := r.Text(text).String()
	if json.Valid([]byte(text)) && !json.Valid([]byte(once)) && !strings.HasPrefix(once, "[body withheld") {
		return fmt.Errorf("%v broke JSON: %q became %q", r.mode, text, once)
	}
	return nil
}

func response(mediaType, body string) string {
	return "HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n" + body
}

// Rules look far around a stop, so the ends of a text and the pieces of other cases are where they can go out of bounds.
func TestSplicedCasesBreakNoPromise(t *testing.T) {
	t.Parallel()
	random, cases := rand.New(rand.NewPCG(11, 11)), allCases(t)
	r := mustRedactor(t, Options{Mode: Strict, Known: &Known{}})
	for range *splices {
		var text string
		for range 1 + random.IntN(3) {
			filled, _ := detecttest.Fill(random, cases[random.IntN(len(cases))])
			from := random.IntN(len(filled)) * random.IntN(2)
			text += filled[from : from+random.IntN(len(filled)-from+1)]
		}
		if err := faultOf(r, text); err != nil {
			t.Fatal(err)
		}
	}
}

var splices = flag.Int("splices", 4000, "how many texts TestSplicedCasesBreakNoPromise tries")

// secondPassFault returns what redacting twice changes, if anything.
func secondPassFault(r *Redactor, text string) error {
	once := r.Text(text).String()
	if twice := r.Text(once).String(); twice != once {
		return fmt.Errorf("%v changed its own output: %q became %q, then %q", r.mode, text, once, twice)
	}
	return nil
}

// asPassword puts any text into well-formed documents. In a broken one, what is
// hidden may have marked the end of a value, and a second pass may then hide more.
func asPassword(text string) []string {
	text = "x" + strings.ToValidUTF8(text, "")
	return []string{
		`{"password":"` + inJSONString(text) + `","n":1}`,
		"GET /in?password=" + percentEncoded(text) + "&n=1 HTTP/1.1\r\n\r\n",
		"<password>" + html.EscapeString(text) + "</password><n>1</n>",
	}
}

func FuzzText(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for i, c := range allCases(f) {
		text, _ := detecttest.Fill(random, c)
		f.Add(text, uint8(0))
		f.Add(encodings[i%len(encodings)](text), uint8(i))
	}
	// This one is binary once its secret is hidden.
	f.Add("3JtIjpbWyJwYXNzd29yZC\x0e_/_\xc8FIsHm1hcm1hbG\x03\xe8Z \x00\x00\x00"+
		"FsicSIsIm9hayJdX4wicmHxdWlyZWQ\xddOlsicGFzc3dvcmQiLCJmFtZS", uint8(0xBC))
	redactors := everyRedactor(f)
	f.Fuzz(func(t *testing.T, text string, which uint8) {
		r := redactors[int(which)%len(redactors)]
		if err := faultOf(r, text); err != nil {
			t.Fatal(err)
		}
		for _, carrier := range asPassword(text) {
			// A rough pattern matches what a marker's quotes make of the text around it.
			if err := secondPassFault(r, carrier); err != nil && len(r.patterns) < len(roughPatterns) {
				t.Fatal(err)
			}
		}
	})
}
