package activecheck_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/finding"
	"belay/internal/seeded"
	"belay/privacy"
)

// A twin is a site with one flaw, and the same site without it.
type twin struct {
	request  string // see capture
	site     func(t *testing.T, flawed bool) http.HandlerFunc
	cwe      int
	severity finding.Severity
	input    string
}

// runAll runs every check that fits a request to a site, and returns the bench.
func runAll(t *testing.T, site http.HandlerFunc, request string, mode privacy.Mode) *tooltest.Bench {
	b := tooltest.Site(t, site)
	b.Vault.SetMode(mode)
	id := capture(b, site, request)
	method, _, _ := strings.Cut(request, " ")
	if result := b.Check(t.Context(), tooltest.Approve, id, method); result.Outcome != events.OK {
		t.Fatalf("%+v", result)
	}
	return b
}

func tryTwins(t *testing.T, twins map[string]twin) {
	t.Parallel()
	for name, twin := range twins {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if b := runAll(t, twin.site(t, false), twin.request, privacy.Balanced); len(b.Findings()) > 0 {
				t.Errorf("the sound twin: %s", b.Last())
			}
			b := runAll(t, twin.site(t, true), twin.request, privacy.Balanced)
			found := b.Findings()
			if len(found) != 1 || found[0].CWE != twin.cwe || found[0].Severity != twin.severity || found[0].Trial.Input != twin.input {
				t.Fatalf("the flawed twin: %s", b.Last())
			}
			f, err := b.Store.Findings.Get(t.Context(), found[0].ID)
			b.Must(err)
			x, err := b.Store.Exchanges.Get(t.Context(), f.Evidence[0].Exchange)
			b.Must(err)
			if quote := f.Evidence[0].Quote; quote == "" || !strings.Contains(string(x.Response), quote) || f.Impact == "" {
				t.Errorf("%+v quotes %q of %s", f, quote, x.Response)
			}
		})
	}
}

const (
	form   = "|Content-Type: application/x-www-form-urlencoded||"
	byName = "SELECT about FROM gear WHERE name = '%s' AND owner = 'ann'"
)

func sqlTwin(request, input string, read func(*http.Request) string, query, bound string, onError int) twin {
	return twin{request, func(t *testing.T, flawed bool) http.HandlerFunc {
		return searching(read, inSQL(t, query, bound), onError, flawed)
	}, 89, finding.High, input}
}

func TestSQLInjectionInEachPlaceOfAQuery(t *testing.T) {
	const like = "SELECT about FROM gear WHERE name LIKE '%%s%' AND owner = 'ann'"
	q := param("q")
	tryTwins(t, map[string]twin{
		"a string":                    sqlTwin("GET /find?q=rope", "q", q, byName, "%s", genericError),
		"a string that finds nothing": sqlTwin("GET /find?q=tent", "q", q, byName, "%s", genericError),
		"the error shown":             sqlTwin("GET /find?q=rope", "q", q, byName, "%s", shownError),
		"the error hidden":            sqlTwin("GET /find?q=rope", "q", q, byName, "%s", hiddenError),
		"a pattern":                   sqlTwin("GET /find?q=rop", "q", q, like, "%%s%", genericError),
		"a pattern, the error hidden": sqlTwin("GET /find?q=rop", "q", q, like, "%%s%", hiddenError),
		"a number":                    sqlTwin("GET /find?q=5", "q", q, "SELECT about FROM gear WHERE id = %s", "%s", genericError),
		"a number, the error hidden":  sqlTwin("GET /find?q=5", "q", q, "SELECT about FROM gear WHERE id = %s", "%s", hiddenError),
		"a list of numbers": sqlTwin("GET /find?q=5,6", "q", q, "SELECT about FROM gear WHERE id IN (%s)", "%s",
			genericError),
		"a column": sqlTwin("GET /find?sort=name", "sort", param("sort"), "SELECT about FROM gear ORDER BY %s", "%s",
			genericError),
		"a posted string":  sqlTwin("POST /find"+form+"q=rope", "q", q, byName, "%s", genericError),
		"a posted pattern": sqlTwin("POST /find"+form+"q=rop", "q", q, like, "%%s%", genericError),
		"an insert": sqlTwin("POST /gear"+form+"q=axe", "q", q, "INSERT INTO gear (name) VALUES ('%s') RETURNING 'Saved'", "%s",
			genericError),
	})
}

func inJSON(path string) func(*http.Request) string {
	return func(r *http.Request) string {
		body, _ := io.ReadAll(r.Body)
		return gjson.GetBytes(body, path).String()
	}
}

func TestEachKindOfInputIsProbed(t *testing.T) {
	const (
		asJSON    = "|Content-Type: application/json||"
		multipart = "POST /find|Content-Type: multipart/form-data; boundary=cut||--cut\r\n"
	)
	through := func(request, input string, read func(*http.Request) string) twin {
		return sqlTwin(request, input, read, byName, "%s", genericError)
	}
	inXML := func(r *http.Request) (text string) {
		var search struct {
			Name string `xml:"name"`
			Kind string `xml:"kind,attr"`
		}
		_ = xml.NewDecoder(r.Body).Decode(&search)
		return search.Name + search.Kind
	}
	tryTwins(t, map[string]twin{
		"multipart": through(multipart+"Content-Disposition: form-data; name=\"q\"\r\n\r\nrope\r\n--cut--\r\n", "q", param("q")),
		"a file's name": through(multipart+"Content-Disposition: form-data; name=\"f\"; filename=\"rope\"\r\n\r\nx\r\n--cut--\r\n",
			"filename/f", func(r *http.Request) string {
				if _, header, err := r.FormFile("f"); err == nil {
					return header.Filename
				}
				return ""
			}),
		"nested JSON": through("POST /find"+asJSON+`{"ship":{"name":"x"},"items":[{"name":"rope"},{"name":"b"}]}`, "items.0.name",
			inJSON("items.0.name")),
		"JSON in a parameter": through("GET /find?where="+url.QueryEscape(`{"name":"rope"}`), "where.name",
			func(r *http.Request) string { return gjson.Get(r.FormValue("where"), "name").String() }),
		"a GraphQL variable": through("POST /graphql"+asJSON+`{"query":"query($n:String){gear(name:$n)}","variables":{"n":"rope"}}`,
			"variables.n", inJSON("variables.n")),
		"a GraphQL argument": through("POST /graphql"+asJSON+`{"query":"{gear(name: \"rope\"){about}}"}`, "query.name",
			func(r *http.Request) string {
				_, rest, _ := strings.Cut(inJSON("query")(r), "name: ")
				return gjson.Parse(rest).Str
			}),
		"XML":              through("POST /find|Content-Type: text/xml||<find><name>rope</name></find>", "name", inXML),
		"an XML attribute": through(`POST /find|Content-Type: text/xml||<find kind="rope"/>`, "kind", inXML),
		"a segment":        through("GET /gear/rope", "path/2", func(r *http.Request) string { return filepath.Base(r.URL.Path) }),
		"a cookie": through("GET /find|Cookie: seen=rope", "cookie/seen", func(r *http.Request) string {
			_, value, _ := strings.Cut(r.Header.Get("Cookie"), "seen=")
			if strings.ContainsAny(value, ` ,"\`) { // as a strict parser does
				return ""
			}
			return value
		}),
		"a header": through("GET /find|X-Gear: rope", "header/X-Gear",
			func(r *http.Request) string { return r.Header.Get("X-Gear") }),
		"User-Agent": through("GET /find|User-Agent: rope", "header/User-Agent", (*http.Request).UserAgent),
		"a name": through("GET /find?rope=on", "name/rope", func(r *http.Request) string {
			first, _, _ := strings.Cut(r.URL.RawQuery, "=")
			name, _ := url.QueryUnescape(first)
			return name
		}),
		"personal data": through("GET /find?email=ann.lee%40mailbox.test", "email", param("email")),
	})
}

func TestXPathAndLDAPInjection(t *testing.T) {
	of := func(request string, find lookup, onError, cwe int) twin {
		return twin{request, func(_ *testing.T, flawed bool) http.HandlerFunc {
			return searching(param("q"), find, onError, flawed)
		}, cwe, finding.High, "q"}
	}
	tryTwins(t, map[string]twin{
		"XPath":                   of("GET /find?q=rope", inXPath, genericError, 643),
		"XPath, the error hidden": of("GET /find?q=rope", inXPath, hiddenError, 643),
		"XPath, posted":           of("POST /find"+form+"q=rope", inXPath, genericError, 643),
		"LDAP":                    of("GET /find?q=rope", inLDAP, genericError, 90),
		"LDAP, the error hidden":  of("GET /find?q=rope", inLDAP, hiddenError, 90),
		"LDAP, posted":            of("POST /find"+form+"q=rope", inLDAP, genericError, 90),
	})
}

func TestReflectionIsJudgedInItsContext(t *testing.T) {
	raw := func(text string) string { return text }
	noTags := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace
	asString := func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "'", `\u0027`)
	}
	in := func(markup string, weak, sound func(string) string) twin {
		return twin{"GET /find?q=rope", func(_ *testing.T, flawed bool) http.HandlerFunc {
			encode := map[bool]func(string) string{true: weak, false: sound}[flawed]
			return func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				_, _ = fmt.Fprintf(w, markup, encode(r.FormValue("q")))
			}
		}, 79, finding.High, "q"}
	}
	tryTwins(t, map[string]twin{
		"text":                    in("<p>%s</p>", raw, noTags),
		"less its last letter":    in("<p>%s</p>", func(s string) string { return s[:max(0, len(s)-1)] }, noTags),
		"inside a longer word":    in("<p>Xq7Zk2%s_Vw9Rt4</p>", raw, noTags),
		"cut to 14 characters":    in("<p>%.14s</p>", raw, noTags),
		"no markup of its own":    in("You asked for %s", raw, html.EscapeString),
		"an attribute":            in(`<input value="%s">`, noTags, html.EscapeString),
		"a single-quoted one":     in(`<input value='%s'>`, noTags, html.EscapeString),
		"an unquoted one":         in(`<input value=%s>`, html.EscapeString, url.QueryEscape),
		"a script's string":       in(`<script>var q = '%s';</script>`, noTags, asString),
		"a template literal":      in("<script>var q = `%s`;</script>", asString, url.QueryEscape),
		"an escape to be escaped": in(`<script>q = "%s";</script>`, strings.NewReplacer(`"`, `\"`, "<", "").Replace, asString),
		"the script's end":        in(`<script type="application/json">{"q":%q}</script>`, raw, noTags),
		"an event handler":        in(`<a onclick="find('%s')">`, html.EscapeString, url.QueryEscape),
		"a link": in(`<a href="%s">back</a>`, html.EscapeString,
			func(s string) string { return "/" + html.EscapeString(s) }),
		"a textarea":                in("<textarea>%s</textarea>", raw, strings.NewReplacer("</", "").Replace),
		"a comment":                 in("<!-- %s -->", raw, strings.NewReplacer("--", "").Replace),
		"a page in capital letters": in("<p>%s</p>", strings.ToUpper, noTags),
		"JSON served as a page": {"GET /find?q=rope", func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", map[bool]string{true: "text/html", false: "application/json"}[flawed])
				_, _ = fmt.Fprintf(w, `{"q":%q}`, r.FormValue("q"))
			}
		}, 79, finding.High, "q"},
		"a cookie": {"GET /|Cookie: seen=rope", func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				_, value, _ := strings.Cut(r.Header.Get("Cookie"), "=")
				page(w, "<p>%s", map[bool]string{true: value, false: html.EscapeString(value)}[flawed])
			}
		}, 79, finding.Medium, "cookie/seen"},
	})
}

func TestRedirects(t *testing.T) {
	allowing := func(request string, weak func(r *http.Request, to string) bool) twin {
		return twin{request, func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				to := r.FormValue("go")
				if !regexp.MustCompile(`^/?\w[\w/]*$`).MatchString(to) && (!flawed || !weak(r, to)) {
					to = "/"
				}
				w.Header().Set("Location", to)
				w.WriteHeader(http.StatusFound)
			}
		}, 601, finding.Medium, "go"}
	}
	tryTwins(t, map[string]twin{
		"any address": allowing("GET /leave?go=home", func(*http.Request, string) bool { return true }),
		"a leading slash": allowing("GET /leave?go=/home", func(_ *http.Request, to string) bool {
			return strings.HasPrefix(to, "/")
		}),
		"a single slash": allowing("GET /leave?go=/home", func(_ *http.Request, to string) bool {
			return strings.HasPrefix(to, "/") && !strings.HasPrefix(to, "//")
		}),
		"the site's name first": allowing("GET /leave?go=/home", func(r *http.Request, to string) bool {
			return strings.HasPrefix(to, "http://"+r.Host)
		}),
		"a meta element": {"GET /leave?go=home", func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				page(w, `<meta http-equiv="refresh" content="0; url=%s%s">`, map[bool]string{false: "/in/"}[flawed],
					html.EscapeString(r.FormValue("go")))
			}
		}, 601, finding.Medium, "go"},
	})
}

func TestTemplatesAndHeaders(t *testing.T) {
	engine := func(expression string) twin {
		return twin{"GET /hello?name=rope", func(_ *testing.T, flawed bool) http.HandlerFunc {
			product := regexp.MustCompile(expression)
			return func(w http.ResponseWriter, r *http.Request) {
				text := r.FormValue("name")
				if m := product.FindStringSubmatch(text); flawed && m != nil {
					a, _ := strconv.Atoi(m[1])
					b, _ := strconv.Atoi(m[2])
					text = strings.Replace(text, m[0], strconv.Itoa(a*b), 1)
				}
				page(w, "<p>Order q851q for %s", html.EscapeString(text))
			}
		}, 1336, finding.High, "name"}
	}
	// Go's server mends a line break in a header, so this one writes its own response.
	head := func(line string) twin {
		return twin{"GET /language?to=en", func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				value := r.FormValue("to")
				if !flawed {
					value = url.QueryEscape(value)
				}
				conn, _, err := http.NewResponseController(w).Hijack()
				if err == nil {
					_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n"+line+"\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", value)
					_ = conn.Close()
				}
			}
		}, 113, finding.Medium, "to"}
	}
	tryTwins(t, map[string]twin{
		"double braces": engine(`\{\{(\d+)\*(\d+)}}`), "a dollar": engine(`\$\{(\d+)\*(\d+)}`), "a tag": engine(`<%=(\d+)\*(\d+)%>`),
		"a header": head("Content-Language: %s"), "a cookie": head("Set-Cookie: lang=%s"),
	})
}

func TestPathTraversal(t *testing.T) {
	// The sound site takes the name's last element, or refuses a path that leaves the folder.
	serving := func(request, folder string, onlyFiles bool, sound func(dir, name string) string, severity finding.Severity) twin {
		return twin{request, func(t *testing.T, flawed bool) http.HandlerFunc {
			dir := filepath.Join(t.TempDir(), folder)
			if err := os.CopyFS(dir, oneFile("terms.txt", "Climb at your own risk")); err != nil {
				t.Fatal(err)
			}
			return func(w http.ResponseWriter, r *http.Request) {
				path := filepath.Join(dir, r.FormValue("file"))
				if !flawed {
					path = sound(dir, r.FormValue("file"))
				}
				info, err := os.Stat(path)
				switch {
				case path == "":
					http.Error(w, "not allowed", http.StatusForbidden)
				case err != nil || onlyFiles && !info.Mode().IsRegular():
					http.NotFound(w, r)
				default:
					content, _ := os.ReadFile(path)
					_, _ = w.Write(content)
				}
			}
		}, 22, severity, "file"}
	}
	lastElement := func(dir, name string) string { return filepath.Join(dir, filepath.Base(name)) }
	rooted := func(dir, name string) string { return filepath.Join(dir, filepath.Clean("/"+name)) }
	refusing := func(dir, name string) string {
		if path := filepath.Join(dir, name); strings.HasPrefix(path, dir+string(filepath.Separator)) {
			return path
		}
		return ""
	}
	const get = "GET /read?file=terms.txt"
	twins := map[string]twin{
		"a folder that can be guessed": serving(get, "files", true, refusing, finding.Medium),
		"a folder that cannot":         serving(get, "vault7", true, lastElement, finding.Low),
		"posted":                       serving("POST /read"+form+"file=terms.txt", "files", false, rooted, finding.Low),
	}
	if runtime.GOOS != "windows" {
		twins["any file"] = serving(get, "vault7", false, rooted, finding.High)
	}
	tryTwins(t, twins)
}

func TestUnsignedJWTs(t *testing.T) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	signed := encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(`{"sub":"ann","exp":4102444800}`) + "." +
		seeded.Token("signature")
	accepting := func(carrier string, weak func(token string) bool) twin {
		return twin{"GET /me|" + carrier + signed, func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + strings.TrimPrefix(r.Header.Get("Cookie"), "token=")
				if token != signed && (!flawed || !weak(token)) {
					http.Error(w, "log in", http.StatusUnauthorized)
					return
				}
				_, _ = io.WriteString(w, privateRecord)
			}
		}, 347, finding.High, ""}
	}
	none := func(token string) bool { return strings.HasPrefix(token, encode(`{"alg":"none"`)[:16]) }
	tryTwins(t, map[string]twin{
		"the algorithm none": accepting("Authorization: Bearer ", none),
		"in a cookie":        accepting("Cookie: token=", none),
		"never verified": accepting("Authorization: Bearer ",
			func(token string) bool { return strings.HasPrefix(signed, token) && len(token) > 9 }),
	})
}

func TestFormsWithoutTheirTokens(t *testing.T) {
	session, token := seeded.Token("session"), seeded.Token("form")
	guarded := func(refuse http.HandlerFunc, sound func(*http.Request) bool) twin {
		request := "POST /settings|Cookie: sid=" + session + form + "csrf_token=" + token + "&theme=dark"
		return twin{request, func(_ *testing.T, flawed bool) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				switch sent := r.FormValue("csrf_token"); {
				case r.Header.Get("Cookie") != "sid="+session:
					http.Redirect(w, r, "/login", http.StatusFound)
				case sent != "" && sent != token, !flawed && !sound(r):
					refuse(w, r)
				default:
					http.SetCookie(w, &http.Cookie{Name: "flash", Value: "saved"})
					http.Redirect(w, r, "/settings", http.StatusFound)
				}
			}
		}, 352, finding.Medium, ""}
	}
	hasToken := func(r *http.Request) bool { return r.FormValue("csrf_token") != "" }
	forbid := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	tryTwins(t, map[string]twin{
		"refused outright":  guarded(forbid, hasToken),
		"refused by Origin": guarded(forbid, func(r *http.Request) bool { return r.Header.Get("Origin") == "" }),
		"sent to the start": guarded(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
			hasToken),
		"told only in a cookie": guarded(func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "flash", Value: "failed"})
			http.Redirect(w, r, "/settings", http.StatusFound)
		}, hasToken),
	})
}

func TestSoundSitesThatAnswerUnevenly(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	var mu sync.Mutex
	dice := rand.New(rand.NewPCG(1, 2))
	roll := func(sides int) int {
		mu.Lock()
		defer mu.Unlock()
		return dice.IntN(sides)
	}
	sound := searching(param("q"), inSQL(t, byName, "%s"), genericError, false)
	refusing := func(pattern string, status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if regexp.MustCompile(pattern).MatchString(r.FormValue("q")) {
				http.Error(w, "Blocked", status)
			} else {
				sound(w, r)
			}
		}
	}
	for name, site := range map[string]http.HandlerFunc{
		"a firewall that knows SQL":  refusing(`(?i)lower|sign|collate|local-name`, http.StatusForbidden),
		"a validator of quotes":      refusing(`['"]`, http.StatusBadRequest),
		"a crash on any punctuation": refusing(`\W`, http.StatusInternalServerError),
		"a regular expression": func(w http.ResponseWriter, r *http.Request) {
			if _, err := regexp.Compile(r.FormValue("q")); err != nil {
				crash(w)
			} else {
				sound(w, r)
			}
		},
		"a search that knows the twins' words": func(w http.ResponseWriter, r *http.Request) {
			page(w, "<p>Ropes %s", map[bool]string{true: "Learning databases"}[strings.Contains(r.FormValue("q"), "lower")])
		},
		"two servers in turn": func(w http.ResponseWriter, _ *http.Request) {
			page(w, "<p>Served by %s", []string{"alpha", "beta"}[served.Add(1)%2])
		},
		"a random banner": func(w http.ResponseWriter, _ *http.Request) {
			page(w, "<p>%s <p>Made in %d ms", []string{"Winter sale", "New helmets"}[roll(2)], roll(3))
		},
		"one of four tips, also on the page of errors": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("a") != "1" {
				w.WriteHeader(http.StatusInternalServerError)
			}
			page(w, "<p class=tip>%s", []string{"Wax your skis", "Check each knot", "Summer is near", "Lamps are cheap"}[roll(4)])
		},
		"a server that sometimes fails": func(w http.ResponseWriter, r *http.Request) {
			if roll(4) == 0 {
				crash(w)
			} else {
				sound(w, r)
			}
		},
	} {
		if b := runAll(t, site, "GET /find?q=rope&a=1&b=2&c=x&d=y&sort=name", privacy.Balanced); len(b.Findings()) > 0 {
			t.Errorf("%s: %s", name, b.Last())
		}
	}
}

func TestAQuoteThatBreaksSomethingElseIsOnlyALead(t *testing.T) {
	t.Parallel()
	b := runAll(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Count(r.FormValue("q"), "'")%2 == 1 { // as a shell's splitter of words does
			crash(w)
		}
	}, "GET /find?q=rope", privacy.Balanced)
	if found := b.Findings(); len(found) != 1 || found[0].CWE != 74 || found[0].Severity != finding.Low {
		t.Error(b.Last())
	}
}

func TestAFlawIsFoundInEveryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Off} {
		site := searching(param("q"), inSQL(t, byName, "%s"), genericError, true)
		secret := seeded.Token("secret")
		b := runAll(t, site, "GET /find?q=rope&api_key="+secret+"|Referer: http://shop.example/|Cookie: lang=en", mode)
		b.WantIn(b.Last(), "1 finding", "SQL injection", "they hold secrets: api_key")
		b.WantNotIn(b.Last(), "cannot make")
		b.WantNotIn(fmt.Sprint(b.Check(t.Context(), tooltest.Deny, 2, "").Cards[0].Warnings), "moves")
		for _, sent := range b.Demo.Burp.Sent() {
			if request := string(sent.Request); strings.Contains(request, "api_key") && !strings.Contains(request, "api_key="+secret+" ") {
				t.Errorf("the secret was probed: %s", request)
			}
		}
	}
}

// A query that a probe widened would delete bob's row, or ann's other one.
func TestNoProbeOfARequestThatChangesStateWidensItsQuery(t *testing.T) {
	t.Parallel()
	for value, condition := range map[string]string{"rope": "name = '%s'", "5": "id = %s", "Rope": "name IN (lower('%s'))"} {
		db := newDatabase(t)
		b := runAll(t, func(w http.ResponseWriter, r *http.Request) {
			if _, err := rows(db, r, "DELETE FROM gear WHERE "+fmt.Sprintf(condition, r.FormValue("q"))+" AND owner = 'ann'"); err != nil {
				crash(w)
			}
		}, "POST /gear/delete"+form+"q="+value, privacy.Balanced)
		b.WantIn(b.Last(), "SQL injection")
		var left string
		b.Must(db.QueryRowContext(t.Context(), "SELECT group_concat(id) FROM gear").Scan(&left))
		if left != "6,7" {
			t.Errorf("%s left the rows %s", condition, left)
		}
		for _, sent := range b.Demo.Burp.Sent() { // what MySQL would read as OR, as a comment, or as a comparison with a number
			_, body, _ := strings.Cut(string(sent.Request), "\r\n\r\n")
			if plain, _ := url.QueryUnescape(body); regexp.MustCompile(`\bOR\b|\bAND\b|\|\||-- |/\*|'\+`).MatchString(plain) {
				t.Errorf("sent %s", plain)
			}
			if !strings.Contains(body, "q=") {
				t.Errorf("the parameter is gone from %s", body)
			}
		}
	}
}

func TestAFlawIsFoundOnAPageWithARandomTip(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	search := searching(param("q"), inSQL(t, byName, "%s"), hiddenError, true)
	b := runAll(t, func(w http.ResponseWriter, r *http.Request) {
		search(w, r)
		_, _ = fmt.Fprint(w, "<p class=tip>", []string{"Wax your skis", "Check each knot", "Summer is near"}[served.Add(1)%3])
	}, "GET /find?q=rope", privacy.Balanced)
	b.WantIn(b.Last(), "1 finding", "SQL injection")
}

func TestAFormWhoseTokenWorksOnceProvesNothing(t *testing.T) {
	t.Parallel()
	var spent atomic.Bool
	b := runAll(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Cookie") == "":
			http.Redirect(w, r, "/login", http.StatusFound)
		case spent.Swap(true):
			page(w, "<p>Das Formular ist abgelaufen")
		default:
			page(w, "<p>Vorschau: %s", r.FormValue("text"))
		}
	}, "POST /preview|Cookie: sid="+seeded.Token("session")+form+"csrf_token="+seeded.Token("form")+"&text=hallo", privacy.Balanced)
	b.WantIn(b.Last(), "nothing proved", "works only once")
	if tested, _ := b.Store.Tested.All(t.Context()); len(tested) > 0 {
		t.Error(tested)
	}
}

func TestAnInputNamedAsASecretIsProbedOnlyIfNamedAndUntilThenNotCovered(t *testing.T) {
	t.Parallel()
	b := runAll(t, searching(param("key"), inSQL(t, byName, "%s"), genericError, true), "GET /find?key=rope|User-Agent: a",
		privacy.Balanced)
	b.WantIn(b.Last(), "nothing proved", "they hold secrets: key")
	if tested, _ := b.Store.Tested.All(t.Context()); len(tested) > 0 {
		t.Error(tested)
	}
	b.Ends(events.OK, "active_check", object{"id": 2, "inputs": []string{"key"}}, "SQL injection")
}
