package feed

import (
	"bytes"
	"hash/crc32"
	"slices"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// startBytes of a message survive any cut that shares Burp's 5,000 characters
// between two messages and a note, even if each byte takes six.
const startBytes = 360

// A message's key joins hashes of its parts, so that its row is known again when
// Burp shows it otherwise. Only an empty message has the key 0.
const (
	routeBits   = int64(-1) << 48      // the method and the path's start, or the status
	hostBits    = int64(1<<8-1) << 40  // these two survive burp-ai-agent's redaction
	startBits   = int64(1<<18-1) << 22 // survives a cut
	wholeBits   = int64(1<<19-1) << 3
	cutBit      = 1 << 2 // in a request's key, the row is cut; in a response's, it may be cut within its start
	redactedBit = 1 << 1 // in a request's key
)

func keyOf(message []byte, routeBytes int) int64 {
	if len(message) == 0 {
		return 0
	}
	hash := func(part []byte, bits int64) int64 {
		sum := int64(crc32.ChecksumIEEE(part))
		return (sum<<32 | sum) & bits
	}
	route := message[:min(len(message), routeBytes)]
	for _, end := range []string{"?", "&", "\r", "eyJ", "[JWT"} {
		route, _, _ = bytes.Cut(route, []byte(end))
	}
	_, host, _ := bytes.Cut(message[:min(len(message), 4096)], []byte("\nHost:"))
	host, _, _ = bytes.Cut(host, []byte("\r"))
	return hash(route, routeBits) | hash(host, hostBits) | hash(message[:min(len(message), startBytes)], startBits) | hash(message, wholeBits) | 1
}

func pulledOf(page []burpapi.Row) []*store.Pulled {
	items := make([]*store.Pulled, len(page))
	for i, x := range page {
		row := store.BurpRow{Request: keyOf(x.Request, 48), Response: keyOf(x.Response, len("HTTP/1.1 200"))}
		if x.Redacted {
			row.Request |= redactedBit
		}
		if x.Cut {
			row.Request |= cutBit
		}
		if x.Cut && row.Response != 0 && len(x.Response) < startBytes {
			row.Response |= cutBit
		}
		items[i] = &store.Pulled{Row: row, Exchange: x.Exchange}
		if toModel(x.Exchange) {
			items[i].Exchange = httpmsg.Exchange{Partial: x.Partial}
		}
	}
	return items
}

func identical(known store.BurpRow, item *store.Pulled) bool {
	return known.Request == item.Row.Request && known.Response == item.Row.Response
}

// sameRow allows for a request that was in flight when it was last seen; for a cut
// that has moved, as it does when a row gains a response or a note; and for a
// change of extension or of its privacy mode.
func sameRow(known store.BurpRow, item *store.Pulled) bool {
	request, response := known.Request^item.Row.Request, known.Response^item.Row.Response // the bits that differ
	cut := item.Row.Request&cutBit != 0
	compared := ^int64(cutBit)
	switch {
	case request&redactedBit != 0:
		compared = routeBits | hostBits
	case request&cutBit != 0 || cut && item.Row.Response|known.Response != 0:
		compared = routeBits | startBits
	}
	unseen := known.Response == 0 || response&cutBit != 0 || cut && item.Row.Response == 0
	return request&compared == 0 && (unseen || response&compared == 0)
}

func startsWith(items []*store.Pulled, known []store.BurpRow) bool {
	return len(items) >= len(known) && slices.EqualFunc(known, items[:len(known)], sameRow)
}

// A matcher finds rows again after others were deleted, by the routes of their
// requests. It gives out each known row once.
type matcher map[int64][]store.BurpRow

func newMatcher(known []store.BurpRow) matcher {
	m := matcher{}
	for _, row := range known {
		m[row.Request&routeBits] = append(m[row.Request&routeBits], row)
	}
	return m
}

func (m matcher) take(item *store.Pulled) (store.BurpRow, bool) {
	route := item.Row.Request & routeBits
	for _, fits := range []func(store.BurpRow, *store.Pulled) bool{identical, sameRow} {
		if i := slices.IndexFunc(m[route], func(row store.BurpRow) bool { return fits(row, item) }); i >= 0 {
			row := m[route][i]
			copy(m[route][1:], m[route][:i]) // it is nearly always the first
			m[route] = m[route][1:]
			return row, true
		}
	}
	return store.BurpRow{}, false
}

// overlaps reports whether Burp's first page, where the survivors of a deletion
// are, holds a known row. A request that got no response is no evidence, since
// browsers make the same failed requests in every project. Nor is one to a model.
func (m matcher) overlaps(page []*store.Pulled) bool {
	return slices.ContainsFunc(page, func(item *store.Pulled) bool {
		return !withheld(item) && slices.ContainsFunc(m[item.Row.Request&routeBits], func(row store.BurpRow) bool {
			return sameRow(row, item) && (row.Response != 0 || item.Exchange.Partial.Any() && identical(row, item))
		})
	})
}
