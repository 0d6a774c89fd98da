package ingest

import (
	"bytes"
	"cmp"
	"errors"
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

// checksumOf uses another polynomial than the keys do, so that it adds to their bits.
func checksumOf(x httpmsg.Exchange) int64 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return int64(crc32.Checksum(x.Request, table))<<32 | int64(crc32.Checksum(x.Response, table))
}

func pulledOf(page []burpapi.Row) []*store.Pulled {
	items := make([]*store.Pulled, len(page))
	for i, x := range page {
		request := httpmsg.Parse(x.Request)
		row := store.BurpRow{
			Request: keyOf(x.Request, 48), Response: keyOf(x.Response, len("HTTP/1.1 200")), Checksum: checksumOf(x.Exchange),
			View:            int64(crc32.ChecksumIEEE([]byte(x.Form+"\n"+x.Note)))<<1 | 1,
			ResponseCutAway: len(x.Response) == 0 && x.Partial.Response,
			Background:      isBackground(x.Target.Host, request),
		}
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
		if asksModel(request) {
			items[i].Exchange = httpmsg.Exchange{Partial: x.Partial}
		}
	}
	return items
}

// keysOf returns what two rows share if Burp shows them the same.
func keysOf(row store.BurpRow) [2]int64 { return [2]int64{row.Request, row.Response} }

// identical reports whether Burp shows a row exactly as it showed the known one.
func identical(known, shown store.BurpRow) bool {
	return keysOf(known) == keysOf(shown) && (known.Checksum == shown.Checksum || known.View == 0)
}

// sameRequest is identical for the requests alone.
func sameRequest(known, shown store.BurpRow) bool {
	const flags = cutBit | redactedBit
	return known.Request&^flags == shown.Request&^flags && (known.Checksum>>32 == shown.Checksum>>32 || known.View == 0)
}

// startAlike compares those parts of the keys that survive a cut or a redaction, as far as the rows have either.
func startAlike(known, shown store.BurpRow) bool {
	request, response := known.Request^shown.Request, known.Response^shown.Response // the bits that differ
	compared := ^int64(cutBit)
	switch {
	case request&redactedBit != 0:
		compared = routeBits | hostBits
	case (known.Request|shown.Request)&cutBit != 0:
		compared = routeBits | startBits
	}
	unseen := known.Response == 0 || (known.Response|shown.Response)&cutBit != 0 || shown.ResponseCutAway
	return request&compared == 0 && (unseen || response&compared == 0)
}

// A recognizer tells whether a row of Burp's is a known one, which Burp may show otherwise by now: it may have been in
// flight, a response or a note may have moved its cut, and the extension or its privacy mode may have changed.
type recognizer struct {
	exchange func(id int64) (httpmsg.Exchange, error)
	// failed is the first error of the store. From then on a "no" proves nothing, so nothing must be saved.
	failed error
}

func (r *recognizer) same(known store.BurpRow, item *store.Pulled) bool {
	switch {
	case identical(known, item.Row):
		return true
	case known.View == item.Row.View && known.Settled() || !startAlike(known, item.Row):
		return false
	case known.Response == 0 && sameRequest(known, item.Row), known.Exchange == 0:
		return true
	}
	stored, err := r.exchange(known.Exchange)
	// Of a forgotten exchange only the keys are left. What belay sent is not stored as Burp recorded it.
	if errors.Is(err, store.ErrNotFound) || stored.Source == httpmsg.FromBelay {
		return true
	}
	if err != nil {
		r.failed = cmp.Or(r.failed, err)
		return false
	}
	shown := item.Exchange
	return store.SameMessage(stored.Request, stored.Partial.Request, shown.Request, shown.Partial.Request) &&
		(known.Response == 0 || store.SameMessage(stored.Response, stored.Partial.Response, shown.Response, shown.Partial.Response))
}

func (r *recognizer) startsWith(items []*store.Pulled, known []store.BurpRow) bool {
	return len(items) >= len(known) && slices.EqualFunc(known, items[:len(known)], r.same)
}
