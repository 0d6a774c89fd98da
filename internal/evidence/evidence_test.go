package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
	"belay/internal/vault"
	"belay/privacy"
)

const (
	browser = "Host: shop.example\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0\r\n" +
		"Accept: text/html,*/*;q=0.8\r\nAccept-Encoding: gzip\r\nSec-Fetch-Mode: navigate\r\nReferer: https://shop.example/\r\n"
	served = "HTTP/1.1 200 OK\r\nDate: Mon, 02 Jan 2006 15:04:05 GMT\r\nX-Frame-Options: DENY\r\nContent-Type: text/html\r\n\r\n"
)

// subject redacts an exchange of bob's, and points at some quotes in its response.
func subject(t *testing.T, mode privacy.Mode, request, response string, quotes ...string) Subject {
	t.Helper()
	r, err := privacy.New(privacy.Options{Mode: mode, Salt: []byte("salt"), Known: &privacy.Known{}})
	if err != nil {
		t.Fatal(err)
	}
	s := Subject{User: "bob"}
	shop := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	s.URL, s.Request, s.Response = r.Exchange(httpmsg.Exchange{Target: shop, Request: []byte(request), Response: []byte(response)})
	for _, quote := range quotes {
		start := strings.Index(s.Response.String(), quote)
		s.Excerpts = append(s.Excerpts, vault.Excerpt{
			Part: finding.Response, Start: start, Marked: s.Response.Slice(start, len(quote)), Quoted: true,
		})
	}
	return s
}

func proofOf(s Subject) Proof { return Proofs([]Subject{s})[0] }

func want(t *testing.T, got Message, text string) {
	t.Helper()
	if shown := got.Bracketed("«", "»"); shown != text {
		t.Errorf("got\n%q, want\n%q", shown, text)
	}
}

func TestAProofHasNoBoilerplateAndOnlyWhatIsAroundItsMarks(t *testing.T) {
	page := "<title>Order</title>\r\n" + strings.Repeat("\t<p>far</p>\r\n", 50) + "\t<td>\r\n\r\n\t\trope\r\n\t</td>\r\n" +
		strings.Repeat("<p>near</p>\r\n", 50)
	request := "GET /orders/7 HTTP/1.1\r\n" + browser + "Cookie: lang=en\r\nX-Tenant: 4\r\n\r\n"
	s := subject(t, privacy.Balanced, request, served+page, "rope\r\n", "ro")
	s.User = ""
	p := proofOf(s)
	want(t, p.Request, "GET /orders/7 HTTP/1.1\nHost: shop.example\nX-Tenant: 4")
	want(t, p.Response, "HTTP/1.1 200 OK\nContent-Type: text/html\n\n"+
		"… <p>far</p>\n<p>far</p>\n<td>\n«rope»\n</td>\n<p>near</p>\n<p>near</p> …")
	if p.Asked != "with no login" || len(p.Placeholders) > 0 {
		t.Errorf("got %+v", p)
	}
	want(t, proofOf(subject(t, privacy.Balanced, request, served+page)).Response,
		"HTTP/1.1 200 OK\nContent-Type: text/html\n\n… Order\n… far\n… rope\n… near …")
	want(t, proofOf(subject(t, privacy.Balanced, request, served+page, "text/html")).Response,
		"HTTP/1.1 200 OK\nX-Frame-Options: DENY\nContent-Type: «text/html»")
	const cors = "Access-Control-Allow-Origin: null\r\nServer: a\r\nAccess-Control-Allow-Credentials: true\r\n"
	want(t, proofOf(subject(t, privacy.Balanced, request, "HTTP/1.1 200 OK\r\n"+cors+"\r\nbody", "null")).Response,
		"HTTP/1.1 200 OK\nAccess-Control-Allow-Origin: «null»\nAccess-Control-Allow-Credentials: true")
}

func TestACutLeavesNoCarriageReturn(t *testing.T) {
	for size := range 12 {
		body := strings.Repeat("x", size) + strings.Repeat("abcdefghi\r\n", 300)
		p := proofOf(subject(t, privacy.Balanced, "POST / HTTP/1.1\r\n\r\n"+body, "HTTP/1.1 200 OK\r\n\r\n"+body, "\nabc", "i\r"))
		if text := slices.Concat(p.Request, p.Response).Bracketed("", ""); strings.Contains(text, "\r") {
			t.Errorf("got %q", text)
		}
	}
}

func TestACommandHasAVariableForEachHiddenValue(t *testing.T) {
	session, token := seeded.Token("session"), seeded.Token("token")
	request := "POST /login?token=" + token + " HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=" + session +
		"\r\nContent-Type: application/json\r\n\r\n" + `{"pwd":"a` + token[:9] + `","b":{"pwd":"b` + session[:9] + `"},"q":"it's"}`
	p := proofOf(subject(t, privacy.Balanced, request, served))
	const command = `curl --globoff --path-as-is --include -X 'POST' \
  -H 'Cookie: '"$POC_BOB_COOKIE" \
  -H 'Content-Type: application/json' \
  'https://shop.example/login?token='"$POC_BOB_TOKEN" \
  --data-raw '{"pwd":"'"$POC_BOB_PWD"'","b":{"pwd":"'"$POC_BOB_PWD_2"'"},"q":"it'\''s"}'`
	if p.Curl != command || len(p.Placeholders) != 4 || p.Placeholders[1].Meaning != "the Cookie header for bob" {
		t.Errorf("got\n%s\n%+v", p.Curl, p.Placeholders)
	}
	if strict := proofOf(subject(t, privacy.Strict, request, served)).Curl; !strings.Contains(strict, `'https://'"$POC_HOST_`) {
		t.Errorf("in STRICT it is\n%s", strict)
	}
}

func TestThereIsNoCommandForARequestThatIsNotWhole(t *testing.T) {
	cut, binary := subject(t, privacy.Off, "GET / HTTP/1.1\r\n\r\n", ""), subject(t, privacy.Off, "GET / HTTP/1.1\r\n\r\n", "")
	cut.Summary.Partial.Request, binary.BinaryRequest = true, true
	if a, b := proofOf(cut).Curl, proofOf(binary).Curl; a+b != "" {
		t.Errorf("got %q and %q", a, b)
	}
}

func FuzzProofs(f *testing.F) {
	f.Add("POST / HTTP/1.1\r\nCookie: a=b\r\n\r\nc", served+strings.Repeat("é\r\n\t", 300), uint16(150), uint16(900), uint8(9))
	f.Fuzz(func(t *testing.T, request, response string, first, second uint16, length uint8) {
		s := subject(t, privacy.Strict, request, response)
		for _, start := range []int{int(first), int(second)} {
			for part, message := range map[finding.Part]privacy.Clean{finding.Request: s.Request, finding.Response: s.Response} {
				if start+int(length) <= len(message.String()) && utf8.RuneStart((message.String() + " ")[start]) {
					marked := message.Slice(start, int(length))
					s.Excerpts = append(s.Excerpts, vault.Excerpt{Part: part, Start: start, Marked: marked, Quoted: true})
				}
			}
		}
		if p := proofOf(s); strings.ContainsFunc(p.Curl, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
			t.Errorf("the command is %q", p.Curl)
		}
	})
}

func TestAProbeInACookieDoesNotShareItsVariableWithTheBaseline(t *testing.T) {
	var subjects []Subject
	for i, payload := range []string{"", "'--"} {
		request := "GET / HTTP/1.1\r\nX-API-Key: " + seeded.Token("key") + "\r\nCookie: sid=" + seeded.Token("sid") + payload
		subjects = append(subjects, subject(t, privacy.Balanced, request+"\r\n\r\n", served))
		subjects[i].Summary.ID = int64(i + 1)
	}
	for _, p := range Proofs(subjects) {
		if !strings.Contains(p.Curl, fmt.Sprint("$POC_BOB_COOKIE_IN_", p.Exchange)) || !strings.Contains(p.Curl, `_X_API_KEY"`) {
			t.Errorf("got %s", p.Curl)
		}
	}
}

func TestALongLineIsCutBetweenItsValues(t *testing.T) {
	filler := strings.Repeat(`"a_long_name":false,`, 40)
	p := proofOf(subject(t, privacy.Off, "GET / HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n{"+filler+`"b":1234,`+filler+"}", "1234"))
	if text := p.Response.Bracketed("", ""); !strings.Contains(text, `… "a_long_name"`) || !strings.HasSuffix(text, "false, …") {
		t.Errorf("got %s", text)
	}
}

// bodiesOf returns what the proofs of one finding show of some responses, in which only the status line is marked.
func bodiesOf(t *testing.T, responses ...string) (bodies []string) {
	t.Helper()
	var subjects []Subject
	for _, response := range responses {
		subjects = append(subjects, subject(t, privacy.Off, "GET / HTTP/1.1\r\n\r\n", response, "HTTP/1.1 200 OK"))
	}
	for _, p := range Proofs(subjects) {
		_, body, _ := strings.Cut(p.Response.Bracketed("«", "»"), "\n\n")
		bodies = append(bodies, body)
	}
	return bodies
}

func TestABodyWithNoQuoteShowsWhatSetsItApart(t *testing.T) {
	page := func(content string) string {
		return served + "<title>Shop</title><script>let a</script><nav>" + strings.Repeat("<a href=/>Menu</a>", 80) +
			"</nav><h1>Products</h1><!-- c -->" + content + "<footer>Imprint</footer>"
	}
	const short = "<title>Shop</title><p>Revenue</p>"
	list, failed := page("<li>Teapot<li>Kettle <probe>x"), page("<p>It went <b>wrong</b></p>")
	const listed = "… Shop\n… Teapot\n… Kettle <probe>x …"
	for _, c := range []struct{ responses, want []string }{
		{[]string{served + short}, []string{short}},
		{[]string{failed}, []string{"… Shop\n… Products\n… It went <b>wrong</b> …"}},
		{
			[]string{served + strings.Repeat("<div>Menu</div>", 80) + "<h1>Profile</h1><my-name>bob</my-name>"},
			[]string{"… Profile\n… bob …"},
		},
		{[]string{list, failed, list}, []string{listed, "… Shop\n… It went <b>wrong</b> …", listed}},
	} {
		if got := bodiesOf(t, c.responses...); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	data := "HTTP/1.1 200 OK\r\n\r\n{" + strings.Repeat(`"a":1,`, 300)
	got := bodiesOf(t, data+`"role":"admin"}`, data+`"role":"guest"}`)
	if !strings.HasSuffix(got[0], `"admin"}`) || len(got[0]) > 400 {
		t.Errorf("got %q", got)
	}
}
