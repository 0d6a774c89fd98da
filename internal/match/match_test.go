package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
)

// hidden is a made-up extension's way to hide values, to show that the package knows no real one.
var hidden = regexp.MustCompile(`<secret>|<host>`)

func findHidden(message []byte) (found []Placeholder) {
	for _, at := range hidden.FindAllIndex(message, -1) {
		found = append(found, Placeholder{Start: at[0], End: at[1], IsHost: string(message[at[0]:at[1]]) == "<host>"})
	}
	return found
}

const (
	request = "GET /a?token=abc&b=1 HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=1\r\n\r\n"
	okHead  = "HTTP/1.1 200 OK\r\n\r\n"
)

func exchange(request, response string) httpmsg.Exchange {
	return httpmsg.Exchange{Request: []byte(request), Response: []byte(response), Guessed: true}
}

// A slicePool holds the exchange with the id n at index n-1. An exchange with no request has left the pool.
type slicePool []httpmsg.Exchange

func (p slicePool) After(endpoint string, id int64) (ids []int64, err error) {
	for i, x := range p[id:] {
		if x.Request != nil && Endpoint(x) == endpoint {
			ids = append(ids, id+int64(i)+1)
		}
	}
	return ids, nil
}

func (p slicePool) Load(id int64) (httpmsg.Exchange, error) {
	x := p[id-1]
	if x.Request != nil {
		x.ID = id
	}
	return x, nil
}

func TestSameMessage(t *testing.T) {
	for _, c := range []struct {
		shown         string
		partial, same bool
	}{
		{shown: request, same: true},
		{shown: request[:20], partial: true, same: true},
		{shown: request[:20]},
		{shown: "GET /a?token=<secret>&c=2", partial: true, same: true},
		{shown: "GET /b?token=<secret>", partial: true},
	} {
		p, whole, shown := Placeholders(findHidden), []byte(request), []byte(c.shown)
		if p.SameMessage(whole, false, shown, c.partial) != c.same || p.SameMessage(shown, c.partial, whole, false) != c.same {
			t.Errorf("%q, partial %t: want %t", c.shown, c.partial, c.same)
		}
	}
}

func TestAPlaceholderStandsForOneValueAndOnlyIfItIsKnown(t *testing.T) {
	whole := exchange(request, okHead+"page")
	for _, c := range []struct {
		replaced     string
		placeholders Placeholders
		want         int64
	}{
		{replaced: "abc", placeholders: findHidden, want: 1},
		{replaced: "abc&b=1", placeholders: findHidden},
		{replaced: "abc"},
	} {
		partial := exchange(strings.Replace(request, c.replaced, "<secret>", 1), okHead+"pa")
		foundPartial, _ := NewIndex(c.placeholders).FindPartial(slicePool{partial}, whole)
		foundWhole, _ := NewIndex(c.placeholders).FindWhole(slicePool{whole}, partial)
		if foundPartial != c.want || foundWhole != c.want {
			t.Errorf("with %q hidden: found %d and %d, want %d", c.replaced, foundPartial, foundWhole, c.want)
		}
	}
}

func TestAnIndexPairsExchangesThatStartAlike(t *testing.T) {
	const n = 3 * MaxMisfits
	var wholes, partials slicePool
	for i := range n {
		response := fmt.Sprint(okHead, strings.Repeat("x", 700), i, ";", strings.Repeat("y", 100))
		wholes = append(wholes, exchange(request, response))
		partials = append(partials, exchange(request, response[:len(response)-50]))
	}
	ofWholes, ofPartials := NewIndex(nil), NewIndex(nil)
	for i := range slices.Backward(wholes) {
		whole, _ := ofWholes.FindWhole(wholes, partials[i])
		partial, _ := ofPartials.FindPartial(partials, wholes[i])
		if want := int64(i + 1); whole != want || partial != want {
			t.Fatalf("exchange %d was paired with %d and %d", want, whole, partial)
		}
	}
	first := wholes[0]
	wholes[0] = httpmsg.Exchange{}
	if id, _ := ofWholes.FindWhole(wholes, partials[0]); id != 0 {
		t.Errorf("exchange %d was found after it had left the pool", id)
	}
	if id, _ := ofWholes.FindWhole(append(wholes, first), partials[0]); id != n+1 {
		t.Errorf("an exchange that came later was found as %d", id)
	}
}

func TestChangedHeaders(t *testing.T) {
	sent := exchange(request, "")
	sent.Time = time.Now()
	for _, c := range []struct {
		from, to string
		changed  int
		same     bool
	}{
		{from: "Cookie", to: "Connection: close\r\nCookie", same: true},
		{from: "Cookie", to: "X-Tester: me\r\nCookie", changed: 1, same: true},
		{from: "sid=1", to: "<secret>", same: true},
		{from: "sid=1", to: "sid=2", changed: 1},
		{from: "shop.example", to: "<host>", changed: 1},
		{from: "b=1", to: "b=2"},
	} {
		recorded := exchange(strings.Replace(request, c.from, c.to, 1), okHead)
		if changed, same := Placeholders(findHidden).ChangedHeaders(sent, recorded); changed != c.changed || same != c.same {
			t.Errorf("with %q: %d changed, same %t", c.to, changed, same)
		}
	}
}

func TestMergeTakesTheBetterHalfOfEach(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: a\r\n\r\n"
	stored, entry := exchange(post+"a=1&b=2", okHead+"[1,"), exchange(post+"a=", okHead+"[1,2]")
	stored.Partial.Response = true
	entry.Partial.Request = true
	best, same := Merge(stored, entry, false)
	if !same || IsLacking(best) || string(best.Request) != post+"a=1&b=2" || string(best.Response) != okHead+"[1,2]" {
		t.Errorf("got %q and %q, same %t", best.Request, best.Response, same)
	}
	entry.Response = []byte(okHead + "[2,1]")
	if _, same := Merge(stored, entry, false); same {
		t.Error("two different responses were merged")
	}
}
