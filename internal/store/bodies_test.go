package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"belay/internal/httpmsg"
	"belay/internal/store/bodyblob"
	"belay/internal/store/filter"
)

// noise returns bytes that do not compress.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// prose returns text that compresses to about a third. It ends with "the end of N", for the seed N.
func prose(seed, size int) []byte {
	random, words := rand.New(rand.NewPCG(uint64(seed), 1)), strings.Fields("rope knot harness anchor ledge crack slab chalk")
	var text []byte
	for len(text) < size {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	return fmt.Appendf(text, "the end of %d", seed)
}

func withBodies(path string, request, response []byte) httpmsg.Exchange {
	x := exchange(path, 0)
	x.Request = append(x.Request, request...)
	x.Response = append([]byte("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nX-For: "+path+"\r\n\r\n"), response...)
	return x
}

// A body is inline, stored as it is, or compressed, by its size.
const inlineSize, verbatimSize, compressedSize = minSharedBody / 2, 4 * minSharedBody, 4 * bodyblob.MinCompressed

// variedExchanges has every kind of message on both sides, and each body several times.
func variedExchanges() (all []httpmsg.Exchange) {
	bodies := [][]byte{
		nil, prose(1, inlineSize), noise(2, minSharedBody-1), noise(2, minSharedBody), prose(3, verbatimSize),
		prose(4, compressedSize), noise(5, compressedSize),
	}
	for i, request := range bodies {
		for j, response := range bodies {
			all = append(all, withBodies(fmt.Sprintf("/%d/%d", i, j), request, response))
		}
	}
	headless, bareLines := prose(6, compressedSize), append([]byte("HTTP/1.0 200\n\n\r\n"), prose(7, verbatimSize)...)
	for i, odd := range [][]byte{nil, headless, bareLines} {
		x := exchange(fmt.Sprint("/odd/", i), 0)
		x.Response = odd
		all = append(all, x)
	}
	return all
}

// variedBodies is how many rows of the table "bodies" variedExchanges needs.
const variedBodies = 5

func countBodies(t *testing.T, s *Store) int {
	return must(queryValue[int](t.Context(), s.db, `SELECT count(*) FROM bodies`))
}

// wantMessages checks every way to read the exchanges, whose ids count from 1.
func wantMessages(t *testing.T, s *Store, want []httpmsg.Exchange) {
	t.Helper()
	seen := 0
	compare := func(x httpmsg.Exchange) {
		seen++
		if w := want[x.ID-1]; !bytes.Equal(x.Request, w.Request) || !bytes.Equal(x.Response, w.Response) {
			t.Errorf("#%d has %d and %d bytes, want %d and %d", x.ID, len(x.Request), len(x.Response), len(w.Request), len(w.Response))
		}
	}
	for i := range want {
		compare(must(s.Exchanges.Get(t.Context(), int64(i+1))))
	}
	check(t, s.Users.ReadTraffic(t.Context(), 1, int64(len(want)), compare))
	for _, newestFirst := range []bool{false, true} {
		found(t, s, Query{Range: Range{NewestFirst: newestFirst}, View: watchingView{see: compare}}, "~bs nowhere")
	}
	if seen != 4*len(want) {
		t.Errorf("read %d exchanges, want %d", seen, 4*len(want))
	}
}

// A watchingView shows what was captured, and tells see of each exchange.
type watchingView struct {
	View
	see func(httpmsg.Exchange)
}

func (v watchingView) Text(x httpmsg.Exchange, part httpmsg.Part, _ filter.Pattern) ([]byte, error) {
	v.see(x)
	return filter.Captured(part, x.Request, x.Response), nil
}

func (watchingView) Finish() {}

func found(t *testing.T, s *Store, q Query, source string) (ids []int64) {
	q.Filter = must(filter.Parse(source))
	for summary, err := range s.Exchanges.Find(t.Context(), q) {
		ids = append(ids, must(summary, err).ID)
	}
	return ids
}

func addAll(t *testing.T, s *Store, all ...httpmsg.Exchange) {
	for _, x := range all {
		must(s.Exchanges.Add(t.Context(), x))
	}
}

func TestEachBodyIsStoredOnceAndComesBackWhole(t *testing.T) {
	t.Parallel()
	for _, s := range []*Store{open(t, t.TempDir()), openMemory(t)} {
		addAll(t, s, variedExchanges()...)
		wantMessages(t, s, variedExchanges())
		if n := countBodies(t, s); n != variedBodies {
			t.Errorf("stored %d bodies, want %d", n, variedBodies)
		}
		check(t, s.Check(t.Context()))
	}
}

func TestASearchFindsInSharedBodiesWhatItFindsInEachMessage(t *testing.T) {
	t.Parallel()
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write(prose(8, compressedSize)))
	check(t, zipper.Close())
	all := variedExchanges()
	// One body has two texts, since only some of its heads say that it is zipped.
	for _, coding := range []string{"identity", "identity", "identity", "gzip", "gzip", "identity"} {
		x := exchange("/zipped", 0)
		x.Response = append([]byte("HTTP/1.1 200 OK\r\nContent-Encoding: "+coding+"\r\n\r\n"), zipped.Bytes()...)
		all = append(all, x)
	}
	s := openMemory(t)
	addAll(t, s, all...)
	must(s.Forget(t.Context(), []int64{12, 13, 40}, nil))
	has := func(part httpmsg.Part, x httpmsg.Exchange, text string) bool {
		return bytes.Contains(filter.Captured(part, x.Request, x.Response), []byte(text))
	}
	for source, matches := range map[string]func(httpmsg.Exchange) bool{
		`~bs "end of 8"`: func(x httpmsg.Exchange) bool { return has(httpmsg.ResponseBody, x, "end of 8") },
		`~bq "end of 4"`: func(x httpmsg.Exchange) bool { return has(httpmsg.RequestBody, x, "end of 4") },
		`~hs "for: /5/"`: func(x httpmsg.Exchange) bool { return has(httpmsg.ResponseHead, x, "For: /5/") },
		`~bs "end of 3" | ~bs "end of 4" !~bq "end of 4"`: func(x httpmsg.Exchange) bool {
			return has(httpmsg.ResponseBody, x, "end of 3") ||
				has(httpmsg.ResponseBody, x, "end of 4") && !has(httpmsg.RequestBody, x, "end of 4")
		},
	} {
		var want []int64
		for i, x := range all {
			if matches(x) && !slices.Contains([]int{12, 13, 40}, i+1) {
				want = append(want, int64(i+1))
			}
		}
		backwards := found(t, s, Query{Range: Range{NewestFirst: true}}, source)
		slices.Reverse(backwards)
		viewed := found(t, s, Query{View: watchingView{see: func(httpmsg.Exchange) {}}}, source)
		for _, got := range [][]int64{found(t, s, Query{}, source), backwards, viewed} {
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s found %v, want %v", source, got, want)
			}
		}
	}
}

func TestASearchKeepsOnlySoManyBodiesUnpacked(t *testing.T) {
	t.Parallel()
	const size = unpackedBytes / 3
	codec, reads := bodyblob.NewCodec(), 0
	bodyOf := func(id int64) []byte { return bytes.Repeat([]byte{byte(id)}, size) }
	unpacked := newUnpackedBodies(codec)
	for _, id := range []int64{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 4} {
		got := must(unpacked.appendBody(nil, id, func(id int64) ([]byte, error) {
			reads++
			return codec.Pack(nil, bodyOf(id))
		}))
		if !bytes.Equal(got, bodyOf(id)) {
			t.Fatalf("body %d is wrong", id)
		}
	}
	if reads != 8 || len(unpacked.kept) != 3 {
		t.Errorf("read %d blobs and kept %d bodies, want 8 and 3", reads, len(unpacked.kept))
	}
}

// traces returns what would show in the files that a body is there: its digest, and pieces from all over its blob.
// A search for its text would miss it once it is compressed.
func traces(body []byte) []string {
	const piece = 32
	d, blob := digestOfPair(nil, body), must(bodyblob.NewCodec().Pack(nil, body))
	all := []string{string(d[:])}
	for at := len(blob) - piece; at > 100; at -= 1000 {
		all = append(all, string(blob[at:at+piece]))
	}
	return all
}

func wantBodyOnDisk(t *testing.T, dir string, body []byte, want bool) {
	t.Helper()
	all := traces(body)
	there := len(slices.DeleteFunc(slices.Clone(all), func(trace string) bool { return !onDisk(dir, trace) }))
	if want && there < len(all)-2 || !want && there > 0 { // the end of a page may split a piece
		t.Errorf("%d of the %d traces of %q are on disk", there, len(all), body[len(body)-12:])
	}
}

func TestForgettingTakesABodyWithItsLastExchange(t *testing.T) {
	t.Parallel()
	for _, size := range []int{verbatimSize, compressedSize} {
		dir := t.TempDir()
		s := open(t, dir)
		open(t, dir) // another belay, which keeps the log from ending
		own, shared, echoed := prose(1, size), prose(2, size), prose(3, size)
		addAll(t, s, withBodies("/1", own, shared), withBodies("/2", echoed, shared), withBodies("/3", nil, echoed),
			withBodies("/4", echoed, echoed))
		for _, step := range []struct {
			forget              int64
			own, shared, echoed bool
		}{{99, true, true, true}, {1, false, true, true}, {4, false, true, true}, {3, false, true, true}, {2, false, false, false}} {
			must(s.Forget(t.Context(), []int64{step.forget}, nil))
			wantBodyOnDisk(t, dir, own, step.own)
			wantBodyOnDisk(t, dir, shared, step.shared)
			wantBodyOnDisk(t, dir, echoed, step.echoed)
			check(t, s.Check(t.Context()))
		}
	}
}

func TestABodyThatIsReplacedOrDroppedIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	start, whole, unsent := prose(1, 2*compressedSize)[:compressedSize], prose(1, 2*compressedSize), prose(2, compressedSize)
	for _, path := range []string{"/a", "/b"} {
		cut := withBodies(path, nil, start)
		cut.Partial.Response, cut.Source = true, httpmsg.FromBurp
		addAll(t, s, cut)
	}
	for i, path := range []string{"/a", "/b"} {
		wantBodyOnDisk(t, dir, start, true)
		stored := must(s.Exchanges.NewImporter(nil).Add(t.Context(), []httpmsg.Exchange{withBodies(path, nil, whole)}))
		if n := countBodies(t, s); stored.Completed != 1 || n != 2-i {
			t.Fatalf("completing %s gives %+v and %d bodies", path, stored, n)
		}
		check(t, s.Check(t.Context()))
	}
	check(t, s.Sent.Drop(t.Context(), must(s.Exchanges.Add(t.Context(), withBodies("/unsent", unsent, nil)))))
	must(s.Forget(t.Context(), []int64{1, 2}, nil))
	// An answer that comes for an exchange that is gone has no message to go with.
	late := prose(3, compressedSize)
	check(t, s.Sent.Finish(t.Context(), 1, withBodies("/a", nil, late).Response, false, ""))
	check(t, writeExchanges(t.Context(), s.db, func(w *exchangeWriter) error {
		return w.replace(2, withBodies("/b", nil, late), digest{})
	}))
	for _, body := range [][]byte{start, whole, unsent, late} {
		wantBodyOnDisk(t, dir, body, false)
	}
}

func TestADamagedBodyIsNamedAndCanBeForgotten(t *testing.T) {
	t.Parallel()
	advice := regexp.MustCompile(`^#2: .*belay forget`)
	for name, damage := range map[string]string{
		"changed": `UPDATE bodies SET blob = CAST(substr(blob, 1, 99) || 'damage' || substr(blob, 106) AS BLOB) WHERE id = 2`,
		"cut":     `UPDATE bodies SET blob = substr(blob, 1, 200) WHERE id = 2`,
		"missing": `DELETE FROM bodies WHERE id = 2`,
	} {
		for _, size := range []int{verbatimSize, compressedSize} {
			s, ctx := openMemory(t), t.Context()
			sound := withBodies("/1", nil, prose(1, size))
			addAll(t, s, sound, withBodies("/2", nil, prose(2, size)))
			must(s.db.pool.Exec(damage))
			search := func(view View) (err error) {
				for _, err = range s.Exchanges.Find(ctx, Query{Filter: must(filter.Parse("~b nowhere")), View: view}) {
					break
				}
				return err
			}
			_, getting := s.Exchanges.Get(ctx, 2)
			_, forgettingAnother := s.Forget(ctx, []int64{1}, nil)
			for i, err := range []error{
				getting, forgettingAnother, s.Check(ctx), s.Sightings.Learn(ctx), s.Users.ReadTraffic(ctx, 1, 2, func(httpmsg.Exchange) {}),
				search(nil), search(watchingView{see: func(httpmsg.Exchange) {}}),
			} {
				if !errors.Is(err, bodyblob.ErrDamaged) || !advice.MatchString(err.Error()) {
					t.Errorf("%s, %d bytes: reader %d gives %v", name, size, i, err)
				}
			}
			must(s.Forget(ctx, []int64{2}, nil))
			check(t, s.Check(ctx))
			wantMessages(t, s, []httpmsg.Exchange{sound})
		}
	}
}

func TestAnOrganizerItemIsComparedWithWholeMessages(t *testing.T) {
	t.Parallel()
	request, response := prose(1, compressedSize), prose(2, compressedSize)
	cut := func(x httpmsg.Exchange, partial httpmsg.Partial) httpmsg.Exchange {
		x.Partial = partial
		if partial.Request {
			x.Response = nil
		}
		return x
	}
	inResponse, inRequest := httpmsg.Partial{Response: true}, httpmsg.Partial{Request: true, Response: true}
	whole := withBodies("/a", request, response)
	for name, c := range map[string]struct {
		stored, item httpmsg.Exchange
		same         bool
	}{
		"a cut item":              {whole, cut(withBodies("/a", request, response[:3000]), inResponse), true},
		"a cut original":          {cut(withBodies("/a", request, response[:3000]), inResponse), whole, true},
		"another response":        {whole, cut(withBodies("/a", request, request[:3000]), inResponse), false},
		"another request":         {whole, cut(withBodies("/a", response, response[:3000]), inResponse), false},
		"a cut request, or edits": {whole, cut(withBodies("/a", request[:3000], nil), inRequest), false},
		"two cut requests": {
			cut(withBodies("/a", request[:2000], nil), inRequest), cut(withBodies("/a", request[:3000], nil), inRequest), true,
		},
		"two other requests": {
			cut(withBodies("/a", request[:2000], nil), inRequest), cut(withBodies("/a", response[:3000], nil), inRequest), false,
		},
	} {
		s := openMemory(t)
		addAll(t, s, c.stored)
		must(s.Inbox.Receive(t.Context(), InboxItem{Number: 1}, c.item))
		if got := must(s.Inbox.Newest(t.Context())).Exchange; got == 1 != c.same {
			t.Errorf("%s: the item is #%d", name, got)
		}
	}
}
