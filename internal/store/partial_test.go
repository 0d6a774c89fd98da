package store

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"

	"belay/internal/httpmsg"
)

// format13 returns an empty database as the release with that format made it.
func format13(t *testing.T, dir string) *sql.DB {
	db := must(driver.Open("file:" + filepath.ToSlash(filepath.Join(dir, fileName))))
	t.Cleanup(func() { _ = db.Close() })
	for _, step := range migrations()[:13] {
		must(db.ExecContext(t.Context(), step))
	}
	must(db.ExecContext(t.Context(), `PRAGMA user_version = 13; PRAGMA journal_mode = wal`))
	return db
}

func TestFormat13LearnsWhichMessageIsPartial(t *testing.T) {
	const head = "POST /a HTTP/1.1\r\nHost: shop.example\r\n"
	onlyResponse, both := httpmsg.Partial{Response: true}, httpmsg.Partial{Request: true, Response: true}
	cases := []struct {
		name, request string
		wasPartial    bool
		want          httpmsg.Partial
	}{
		{"not partial", head, false, httpmsg.Partial{}},
		{"no body", head + "\r\n", true, onlyResponse},
		{"a whole body", head + "content-LENGTH: 5\r\nX: é\xff\r\n\r\na=\x00\xc3\xa9", true, onlyResponse},
		{"cut in the head", head + "Cookie: a=", true, both},
		{"cut in the body", head + "Content-Length: 50\r\n\r\na=1", true, both},
		{"cut before the body", head + "Content-Length: 50\r\n\r\n", true, both},
		{"a body of no stated length", head + "\r\na=1", true, both},
		{"chunked", head + "Transfer-Encoding: chunked\r\n\r\n", true, both},
		{"a redacted token", head + "Authorization: [REDACTED]\r\n\r\n", true, both},
		{"a stripped cookie", head + "Cookie: [STRIPPED]\r\n\r\n", true, both},
		{"an aliased host", "GET / HTTP/1.1\r\nHost: host-0123456789ab.local\r\n\r\n", true, both},
	}
	dir := t.TempDir()
	old := format13(t, dir)
	for i, c := range cases {
		must(old.ExecContext(t.Context(),
			`INSERT INTO exchanges VALUES (?, 0, NULL, 'burp', 1, 'shop.example', 443, 1, 1, 'POST', '/a', 200, '', 0, ?, x'00')`,
			i+1, c.wasPartial))
		must(old.ExecContext(t.Context(), `INSERT INTO messages (id, note, request, response) VALUES (?, '', ?, ?)`,
			i+1, []byte(c.request), []byte("HTTP/1.1 200 OK\r\n")))
	}
	s := open(t, dir)
	for i, c := range cases {
		if x := must(s.Exchanges.Get(t.Context(), int64(i+1))); x.Partial != c.want || string(x.Request) != c.request {
			t.Errorf("%s: partial is %+v, want %+v; the request is %q", c.name, x.Partial, c.want, x.Request)
		}
	}
}

func TestAResponseLeavesAPartialRequestPartial(t *testing.T) {
	s, x := openMemory(t), exchange("/a", 0)
	x.Response, x.Partial = nil, httpmsg.Partial{Request: true, Response: true}
	id := must(s.Exchanges.Add(t.Context(), x))
	if err := s.Sent.Finish(t.Context(), id, []byte("HTTP/1.1 204 No Content\r\n\r\n"), false, ""); err != nil {
		t.Fatal(err)
	}
	if got := must(s.Exchanges.Get(t.Context(), id)).Partial; got != (httpmsg.Partial{Request: true}) {
		t.Errorf("partial is %+v", got)
	}
}
