package ingest_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/ingest"
)

type messages struct{ request, response []byte }

func export(all ...messages) string {
	file, encode := "<items>", base64.StdEncoding.EncodeToString
	for i, m := range all {
		file += fmt.Sprintf(`<item><time>Tue Jul 22 10:25:%02d UTC 2025</time><url>http://shop.example/</url>
<request base64="true">%s</request><response base64="true">%s</response></item>`, i, encode(m.request), encode(m.response))
	}
	return file + "</items>"
}

func tooLong() []messages {
	filler := strings.Repeat("é\x00\"", 2000)
	post := fmt.Appendf(nil, "POST /b HTTP/1.1\r\nHost: shop.example\r\nContent-Length: %d\r\n\r\n%s", len(filler), filler)
	return []messages{{get("a"), ok(filler + "1")}, {get("a"), ok(filler + "2")}, {post, ok("3")}, {post, ok(filler + "4")}}
}

func (r *fixture) holdsWhole(all []messages) {
	r.Helper()
	for i, want := range all {
		x := r.exchange(int64(i + 1))
		if x.Partial.Any() || x.Guessed || x.Target.TLS || !bytes.Equal(x.Request, want.request) ||
			!bytes.Equal(x.Response, want.response) {
			r.Errorf("#%d is not whole: partial %t, %d and %d bytes", x.ID, x.Partial.Any(), len(x.Request), len(x.Response))
		}
	}
}

func TestImportCompletesWhatBurpCut(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		all := tooLong()
		for _, m := range all {
			r.burp.Add(m.request, m.response)
		}
		r.sync(ingest.Pulled{Added: 4, Cut: 4})
		r.importing(export(all...), ingest.Imported{Completed: 4})
		r.importing(export(all...), ingest.Imported{Known: 4})
		r.isIdleWith("a", "a", "b", "b")
		r.holdsWhole(all)
	})
}

func TestCutRowsTieToAnEarlierExport(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		all := tooLong()
		r.importing(export(all...), ingest.Imported{Added: 4})
		for _, m := range append(all, all[0]) {
			r.burp.Add(m.request, m.response)
		}
		r.sync(ingest.Pulled{Added: 1, Cut: 1})
		r.isIdleWith("a", "a", "b", "b", "a")
		r.holdsWhole(all)
	})
}

func TestLateAnswerDoesNotCutACompletedRow(t *testing.T) {
	t.Parallel()
	r, all := newFixture(t, standin.Options{Newer: true}), tooLong()[3:]
	r.burp.Add(all[0].request, nil)
	r.sync(ingest.Pulled{Added: 1, Cut: 1})
	r.importing(export(all...), ingest.Imported{Completed: 1})
	r.burp.Answer(0, all[0].response)
	r.sync(ingest.Pulled{})
	r.holdsWhole(all)
}
