package activecheck_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/antchfx/xmlquery"
	"github.com/go-ldap/ldap/v3"
	_ "github.com/ncruces/go-sqlite3/driver"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/httpmsg"
)

type object = map[string]any

// capture has a site answer a request, and stores the exchange as browsing. The request is written with | for the ends of its
// head's lines and || before its body, and with no version, Host or Content-Length.
func capture(b *tooltest.Bench, site http.Handler, short string) int64 {
	b.Helper()
	head, body, _ := strings.Cut(short, "||")
	lines := strings.Split(head, "|")
	lines = slices.Insert(lines, 1, "Host: "+b.Demo.Target.Authority())
	lines[0] += " HTTP/1.1"
	if body != "" {
		lines = append(lines, fmt.Sprint("Content-Length: ", len(body)))
	}
	raw := strings.Join(lines, "\r\n") + "\r\n\r\n" + body
	parsed, err := http.ReadRequest(bufio.NewReader(strings.NewReader(raw)))
	b.Must(err)
	recorder := httptest.NewRecorder()
	site.ServeHTTP(recorder, parsed)
	response, err := httputil.DumpResponse(recorder.Result(), true)
	b.Must(err)
	id, err := b.Store.Exchanges.Add(b.Context(),
		httpmsg.Exchange{Target: b.Demo.Target, Source: httpmsg.FromHAR, Request: []byte(raw), Response: response})
	b.Must(err)
	return id
}

// page writes a page whose frame is the same whatever it holds.
func page(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/html")
	_, _ = fmt.Fprintf(w, "<html><head><title>Crag shop</title></head><body><nav>Home Ropes Helmets Shoes Contact</nav>"+format+
		"</body></html>", args...)
}

func crash(w http.ResponseWriter) {
	http.Error(w, "Something went wrong", http.StatusInternalServerError)
}

// newDatabase returns a real database with two people's gear in it.
func newDatabase(t testing.TB) *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.ExecContext(t.Context(), `CREATE TABLE gear (id INTEGER PRIMARY KEY, name TEXT, owner TEXT, about TEXT);
		INSERT INTO gear VALUES (5, 'rope', 'ann', 'Sixty metres dry'), (6, 'rope bag', 'ann', 'Canvas tarp'),
(7, 'rope', 'bob', 'Frayed')`)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// rows returns the first column of a query's rows.
func rows(db *sql.DB, r *http.Request, query string, args ...any) (all []string, err error) {
	found, err := db.QueryContext(r.Context(), query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = found.Close() }()
	for found.Next() {
		var one string
		if err := found.Scan(&one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, found.Err()
}

// A lookup searches for a text, in a flawed way or in a sound one.
type lookup func(r *http.Request, text string, flawed bool) ([]string, error)

// inSQL returns a lookup with a query that has %s for the text. The sound one binds bound, which has %s for it too.
func inSQL(t testing.TB, query, bound string) lookup {
	db := newDatabase(t)
	return func(r *http.Request, text string, flawed bool) ([]string, error) {
		if flawed {
			return rows(db, r, strings.ReplaceAll(query, "%s", text))
		}
		return rows(db, r, strings.NewReplacer("'"+bound+"'", "?", `"`+bound+`"`, "?", "%s", "?").Replace(query),
			strings.ReplaceAll(bound, "%s", text))
	}
}

func inXPath(_ *http.Request, text string, flawed bool) (all []string, err error) {
	document, _ := xmlquery.Parse(strings.NewReader(
		`<gear><item name="rope">Sixty metres dry</item><item name="axe">Bent</item></gear>`))
	expression := "//item"
	if flawed {
		expression = "//item[@name='" + text + "']"
	}
	items, err := xmlquery.QueryAll(document, expression)
	for _, item := range items {
		if flawed || item.SelectAttr("name") == text {
			all = append(all, item.InnerText())
		}
	}
	return all, err
}

// inLDAP has a real parser read the filter, and finds the one entry if every term of the AND holds for it.
func inLDAP(_ *http.Request, text string, flawed bool) ([]string, error) {
	if !flawed {
		text = ldap.EscapeFilter(text)
	}
	filter, err := ldap.CompileFilter("(&(objectClass=person)(uid=" + text + "))")
	if err != nil {
		return nil, err
	}
	for _, term := range filter.Children[1:] {
		if written, _ := ldap.DecompileFilter(term); !strings.Contains(written, "(uid=rope)") {
			return nil, nil
		}
	}
	return []string{"Sixty metres dry"}, nil
}

// How a site shows that a lookup failed.
const (
	genericError = iota
	shownError
	hiddenError
)

// searching returns a site that looks up what read takes from a request, and repeats it, escaped.
func searching(read func(*http.Request) string, find lookup, onError int, flawed bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text := read(r)
		switch found, err := find(r, text, flawed); {
		case err != nil && onError == genericError:
			crash(w)
		case err != nil && onError == shownError:
			page(w, "<p>Error: SQLITE_ERROR: %s", html.EscapeString(err.Error()))
		default:
			page(w, "<h1>Results for %s</h1><p>%s", html.EscapeString(text), strings.Join(found, "<p>"))
		}
	}
}

func param(name string) func(*http.Request) string {
	return func(r *http.Request) string { return r.FormValue(name) }
}

func oneFile(name, content string) fs.FS { return fstest.MapFS{name: {Data: []byte(content)}} }
