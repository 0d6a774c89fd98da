package store

import (
	"testing"
	"time"

	"belay/internal/httpmsg"
)

// importedByFormat13 returns a store that was given exchanges before it had format 14.
func importedByFormat13(t *testing.T, exchanges ...httpmsg.Exchange) *Store {
	dir := t.TempDir()
	old := format13(t, dir)
	for i, x := range exchanges {
		s, d := Summarize(x), digestOf(x)
		must(old.ExecContext(t.Context(), `INSERT INTO exchanges VALUES (?, ?, ?, ?, 0, ?, ?, ?, 0, ?, ?, ?, ?, ?, 0, ?)`,
			i+1, x.Time.UnixMilli(), captured(x), string(x.Source), x.Target.Host, x.Target.Port, x.Target.TLS,
			s.Method, s.Path, s.Status, s.Type, s.Size, d[:]))
		must(old.ExecContext(t.Context(), `INSERT INTO messages (id, note, request, response) VALUES (?, ?, ?, ?)`,
			i+1, x.Note, x.Request, x.Response))
	}
	return open(t, dir)
}

func fromHAR(response string) httpmsg.Exchange {
	return httpmsg.Exchange{
		Source: httpmsg.FromHAR, Time: time.UnixMilli(1_750_000_000_250), Target: httpmsg.Target{Host: "shop.example", Port: 80},
		Request: []byte("GET /a HTTP/1.1\r\nHost: shop.example\r\n\r\n"), Response: []byte(response),
	}
}

const fiveBytesHead = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"

func TestWhatFormat13MisreadIsCorrectedOnce(t *testing.T) {
	written := fromHAR(fiveBytesHead + "ab")
	marked, restored, moved := written, fromHAR(fiveBytesHead+"abcde"), written
	marked.Partial.Response, moved.Target.Host = true, "2001:db8::7"
	for _, corrected := range []httpmsg.Exchange{marked, restored, moved} {
		s := importedByFormat13(t, written, written)
		both := []Correction{{written, corrected}, {written, corrected}}
		first, second := must(s.Exchanges.Correct(t.Context(), both)), must(s.Exchanges.Correct(t.Context(), both))
		stored := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{corrected, corrected}))
		got := must(s.Exchanges.Get(t.Context(), 2))
		same := digestOf(got) == digestOf(corrected) && got.Partial == corrected.Partial && got.Target == corrected.Target
		if first != 2 || second != 0 || stored.Added != 0 || !same {
			t.Errorf("corrected %d and %d, stored %+v, and holds %+v", first, second, stored, got)
		}
	}
}

func TestABetterExportCompletesWhatFormat13TookForWhole(t *testing.T) {
	s := importedByFormat13(t, fromHAR(fiveBytesHead+"ab"))
	stored := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{fromHAR(fiveBytesHead + "abcde")}))
	if stored.Completed != 1 {
		t.Errorf("stored %+v", stored)
	}
}

func TestFormat13sNoteOfAMissingBodyBecomesAMark(t *testing.T) {
	dropped, unchanged := fromHAR(fiveBytesHead), fromHAR("HTTP/1.1 304 Not Modified\r\n\r\n")
	dropped.Note, unchanged.Note = "mine; the HAR does not hold the response body", "the HAR does not hold the response body"
	s := importedByFormat13(t, dropped, unchanged)
	if x := must(s.Exchanges.Get(t.Context(), 1)); x.Partial != (httpmsg.Partial{Response: true}) || x.Note != "mine" {
		t.Errorf("got %+v", x)
	}
	if x := must(s.Exchanges.Get(t.Context(), 2)); x.Partial.Any() || x.Note != "" {
		t.Errorf("got %+v", x)
	}
}
