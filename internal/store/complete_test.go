package store

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/match"
)

var placeholder = regexp.MustCompile(`\[REDACTED\]|host-[0-9a-f]{12}\.local`)

func findPlaceholders(message []byte) (found []match.Placeholder) {
	if !bytes.Contains(message, []byte("[")) && !bytes.Contains(message, []byte("host-")) {
		return nil
	}
	for _, at := range placeholder.FindAllIndex(message, -1) {
		found = append(found, match.Placeholder{Start: at[0], End: at[1]})
	}
	return found
}

// pull puts rows at the end of the mirror, and returns how many exchanges that has added.
func pull(t testing.TB, s *Store, rows []*IncomingRow) int {
	last := must(queryValue[int64](t.Context(), s.db, `SELECT ifnull(max(position), 0) FROM burp_rows`))
	for i, row := range rows {
		row.ID = last + int64(i) + 1
	}
	return must(s.Mirror.Put(t.Context(), rows, findPlaceholders))
}

// row is x as live history shows it, with other bytes.
func row(x httpmsg.Exchange, request, response []byte) *IncomingRow {
	return &IncomingRow{Exchange: httpmsg.Exchange{
		Source: httpmsg.FromBurp, Guessed: true, Partial: httpmsg.Partial{Request: true, Response: true},
		Target: x.Target.OtherScheme(), Request: request, Response: response,
	}}
}

func pair(request, response string, second int) httpmsg.Exchange {
	x := exchange("/", second)
	x.Source, x.Request, x.Response = httpmsg.FromBurpXML, []byte(request), []byte(response)
	return x
}

func TestPairsOnlyWhatIsCertain(t *testing.T) {
	const (
		get = "GET /é?token=abc&b=1 HTTP/1.1\r\nHost: shop.example\r\nReferer: /?code=x\r\n" +
			"Authorization: Bearer abc\r\nAccept: */*\r\n\r\n"
		head = "HTTP/1.1 200 OK\r\n\r\n"
		page = head + "one [REDACTED] two three"
	)
	with := func(from, to string) string { return strings.Replace(get, from, to, 1) }
	for _, c := range []struct {
		name, request, response string
		same                    bool
	}{
		{"response cut, with a mark of its own", get, page[:len(page)-4], true},
		{"response pushed out", get[:50], "", true},
		{"both cut", get[:50], page[:10], true},
		{"another response", get, head + "two", false},
		{"another request", with("b=1", "b=2"), page[:10], false},
		{"redacted", strings.ReplaceAll(get, "abc", "[REDACTED]"), page, true},
		{"redacted into the next header", with("x\r\nAuthorization:", "[REDACTED]"), page, true},
		{"host aliased", with("shop.example", "host-0123456789ab.local"), page, true},
		{"redacted, with a parameter less", with("abc&b=1", "[REDACTED]"), page, false},
		{"redacted, with a header less", with("abc\r\nAccept: */*", "[REDACTED]"), page, false},
		{"redacted and cut", with("abc", "[REDACTED]"), head + "one", true},
		{"redacted, with another response", with("abc", "[REDACTED]"), head + "one [REDACTED] four", false},
	} {
		for _, exportFirst := range []bool{false, true} {
			s, whole := openMemory(t), pair(get, page, 0)
			steps := []func(){
				func() {
					pull(t, s, []*IncomingRow{row(whole, []byte(c.request), []byte(c.response))})
				},
				func() {
					importer := s.Exchanges.NewImporter(findPlaceholders)
					must(importer.Add(t.Context(), []httpmsg.Exchange{whole}))
				},
			}
			if exportFirst {
				slices.Reverse(steps)
			}
			steps[0]()
			steps[1]()
			got := must(s.Exchanges.Get(t.Context(), 1))
			n := must(s.Exchanges.Count(t.Context()))
			if (n == 1) != c.same || c.same && (got.Partial.Any() || got.Guessed || got.Target != whole.Target ||
				!got.Time.Equal(whole.Time) || digestOf(got) != digestOf(whole)) {
				t.Errorf("%s, export first %t: %d stored, the first %+v", c.name, exportFirst, n, got)
			}
		}
	}
}

func TestFilesThatLackTheRestCompleteNothing(t *testing.T) {
	s, whole := open(t, t.TempDir()), exchange("/a", 0)
	pull(t, s, []*IncomingRow{row(whole, whole.Request[:30], nil)})
	raw, bodiless, evidence := whole, whole, whole
	raw.Source, raw.Response = httpmsg.FromRaw, nil
	bodiless.Response = httpmsg.Parse(whole.Response).Head
	evidence.Source, evidence.Time, evidence.Response = httpmsg.FromBurpXML, time.Time{}, []byte("HTTP/1.1 500 Oops\r\n\r\n")
	got := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{raw, bodiless, evidence, whole}))
	if !slices.Equal(got.IDs, []int64{2, 3, 4, 1}) {
		t.Errorf("stored as %v", got.IDs)
	}
}

// alike returns exchanges of one endpoint, and the rows of every second one.
// Some are cut to equal bytes, and some differ only shortly before the cut.
func alike(n int) (entries []httpmsg.Exchange, rows []*IncomingRow, of []int) {
	filler := strings.Repeat("x", 5200)
	for i := range n {
		var x httpmsg.Exchange
		switch i % 5 {
		case 0:
			x = pair("POST /api HTTP/1.1\r\nCookie: "+filler+"\r\n\r\n", fmt.Sprint("HTTP/1.1 200 OK\r\n\r\n", i), i)
		case 1, 2:
			x = pair("POST /api HTTP/1.1\r\n\r\n", fmt.Sprint("HTTP/1.1 200 OK\r\n\r\n", filler[:4800], i, ";", filler[:400]), i)
		default:
			x = pair(fmt.Sprint("POST /api HTTP/1.1\r\nA: ", filler[:2000], i, ";", filler[:3200], "\r\n\r\n"),
				"HTTP/1.1 200 OK\r\n\r\n", i)
		}
		entries = append(entries, x)
		if i%5 == 0 || i%4 == 0 {
			request := x.Request[:min(len(x.Request), 5000-i%5*(i%97))]
			response := x.Response[:min(len(x.Response), max(0, 4900-i%13-len(request))*(1-len(request)/4000))]
			rows = append(rows, row(x, request, response))
			of = append(of, i)
		}
	}
	return entries, rows, of
}

func pairUp(t testing.TB, n int, exportFirst bool) {
	s := must(Open(t.Context(), t.TempDir()))
	defer func() { _ = s.Close() }()
	entries, rows, of := alike(n)
	importAll := func() (added int) {
		importer := s.Exchanges.NewImporter(nil)
		for batch := range slices.Chunk(entries, 500) {
			added += must(importer.Add(t.Context(), batch)).Added
		}
		return added
	}
	if exportFirst {
		importAll()
	}
	for page := range slices.Chunk(rows, 100) {
		pull(t, s, page)
	}
	if added := importAll(); exportFirst && added != 0 || must(s.Exchanges.Count(t.Context())) != n {
		t.Fatalf("added %d, and holds %d of %d", added, must(s.Exchanges.Count(t.Context())), n)
	}
	for i, r := range rows {
		got := must(s.Exchanges.Get(t.Context(), r.ExchangeID))
		if !bytes.Equal(got.Response, entries[of[i]].Response) || !got.Time.Equal(entries[of[i]].Time) {
			t.Fatalf("row %d did not get entry %d", i, of[i])
		}
	}
}

func TestRowsThatStartAlikeGetAnEntryEachInOrder(t *testing.T) {
	pairUp(t, 600, false)
	pairUp(t, 600, true)
}

func BenchmarkComplete(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		for _, exportFirst := range []bool{false, true} {
			b.Run(fmt.Sprintf("%d/exportFirst=%t", n, exportFirst), func(b *testing.B) {
				for b.Loop() {
					pairUp(b, n, exportFirst)
				}
			})
		}
	}
}

func TestRowsCutAlikeGetTheirEntriesByTimeHoweverTheFileIsSorted(t *testing.T) {
	const request, head = "GET /poll HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"
	seconds := []int{0, 1, 1, 2, 3}
	for _, order := range [][]int{{0, 1, 2, 3, 4}, {4, 3, 2, 1, 0}, {1, 3, 0, 2, 4}} {
		s := openMemory(t)
		var entries []httpmsg.Exchange
		for _, i := range order {
			x := pair(request, fmt.Sprint(head, i), seconds[i])
			entries = append(entries, x)
			pull(t, s, []*IncomingRow{row(x, x.Request, []byte(head))})
		}
		importer := s.Exchanges.NewImporter(nil)
		must(importer.Add(t.Context(), entries))
		if err := importer.Finish(t.Context()); err != nil {
			t.Fatal(err)
		}
		for i, second := range seconds {
			got, want := must(s.Exchanges.Get(t.Context(), int64(i+1))), pair(request, fmt.Sprint(head, i), second)
			if digestOf(got) != digestOf(want) || !got.Time.Equal(want.Time) {
				t.Errorf("in the order %v, #%d is %q at %v", order, i+1, got.Response, got.Time)
			}
		}
		if again := must(s.Exchanges.NewImporter(nil).Add(t.Context(), entries)); again.Added != 0 {
			t.Errorf("importing again adds %d", again.Added)
		}
	}
}
