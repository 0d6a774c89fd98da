package align

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"slices"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/match"
)

// Fingerprints are stored, so nothing that goes into one may change.

// A message's key joins hashes of its parts, so that its row is known again when
// Burp shows it in another way. Only an empty message has the key 0.
const (
	routeBits = int64(-1) << 48      // the method and the path's start, or the status; survives a redaction
	hostBits  = int64(1<<8-1) << 40  // survives a redaction too
	startBits = int64(1<<18-1) << 22 // survives a cut
	wholeBits = int64(1<<19-1) << 3
	// In a request's key, cutBit says that the row is cut. In a response's key, it says that the cut may lie within match.NeverCut.
	cutBit      = 1 << 2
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
	for _, end := range []string{"?", "&", "\r", "eyJ", "[JWT"} { // the route ends before whatever may be redacted
		route, _, _ = bytes.Cut(route, []byte(end))
	}
	_, host, _ := bytes.Cut(message[:min(len(message), 4096)], []byte("\nHost:"))
	host, _, _ = bytes.Cut(host, []byte("\r"))
	start := message[:min(len(message), match.NeverCut)]
	return hash(route, routeBits) | hash(host, hostBits) | hash(start, startBits) | hash(message, wholeBits) | 1
}

// checksumOf uses another polynomial than the keys do, so that it adds to their bits.
func checksumOf(x httpmsg.Exchange) int64 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return int64(crc32.Checksum(x.Request, table))<<32 | int64(crc32.Checksum(x.Response, table))
}

// A shownRow is a row as Burp shows it now, with its fingerprint.
type shownRow struct {
	match.Fingerprint
	exchange httpmsg.Exchange
	advice   string
	toModel  bool // it is a request of belay's to a model, which says nothing about the project
}

func shownRows(page []Row) []*shownRow {
	rows := make([]*shownRow, len(page))
	for i, row := range page {
		rows[i] = shownRowOf(row)
	}
	return rows
}

func shownRowOf(row Row) *shownRow {
	request := httpmsg.Parse(row.Request)
	f := match.Fingerprint{
		Request:         keyOf(row.Request, 48),
		Response:        keyOf(row.Response, len("HTTP/1.1 200")),
		Checksum:        checksumOf(row.Exchange),
		View:            int64(crc32.ChecksumIEEE([]byte(row.Form+"\n"+row.Note)))<<1 | 1,
		ResponseCutAway: len(row.Response) == 0 && row.Partial.Response,
		Background:      isBackground(row.Target.Host, request),
	}
	if row.Number != 0 {
		f.View = int64(match.StampOf(row.Time, row.Note))
	}
	if row.Redacted {
		f.Request |= redactedBit
	}
	if row.Cut {
		f.Request |= cutBit
	}
	if row.Cut && f.Response != 0 && len(row.Response) < match.NeverCut {
		f.Response |= cutBit
	}
	return &shownRow{Fingerprint: f, exchange: row.Exchange, advice: row.Advice, toModel: burpapi.IsModelRequest(request)}
}

// FingerprintOf returns what is kept to know a row again, whichever extension shows it next.
func FingerprintOf(row Row) match.Fingerprint { return shownRowOf(row).Fingerprint }

// traffic returns the row's exchange, or none for a request to a model.
func (r *shownRow) traffic() httpmsg.Exchange {
	if r.toModel {
		return httpmsg.Exchange{Partial: r.exchange.Partial}
	}
	return r.exchange
}

// keys are what two rows share if Burp shows them the same.
type keys struct{ request, response int64 }

func keysOf(f match.Fingerprint) keys { return keys{f.Request, f.Response} }

// identical reports whether Burp shows a row exactly as it showed the known one.
func identical(known, shown match.Fingerprint) bool {
	return keysOf(known) == keysOf(shown) && (known.Checksum == shown.Checksum || known.View == 0)
}

// identicalRequests is identical for the requests alone.
func identicalRequests(known, shown match.Fingerprint) bool {
	const flags = cutBit | redactedBit
	return known.Request&^flags == shown.Request&^flags && (known.Checksum>>32 == shown.Checksum>>32 || known.View == 0)
}

// startAlike compares those parts of the keys that survive a cut or a redaction, as far as the rows have either.
func startAlike(known, shown match.Fingerprint) bool {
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

// A recognizer tells whether a row is a known one, which Burp may show in another way by now: the row may have been in
// flight, a response or a note may have moved its cut, and the extension or its privacy mode may have changed.
type recognizer struct {
	placeholders match.Placeholders
	load         func(exchangeID int64) (httpmsg.Exchange, error)
	// failed is the first error of load. From then on a "no" proves nothing, so nothing must be saved.
	failed error
}

func newRecognizer(ctx context.Context, history burpapi.History, placeholders match.Placeholders) *recognizer {
	load := func(id int64) (httpmsg.Exchange, error) { return history.Exchange(ctx, id) }
	return &recognizer{placeholders: placeholders, load: load}
}

func (r *recognizer) same(known match.Entry, row *shownRow) bool {
	switch {
	case known.Numbered() && row.Numbered():
		return known.Stamp().SameTime(row.Stamp()) && identicalRequests(known.Fingerprint, row.Fingerprint)
	case identical(known.Fingerprint, row.Fingerprint):
		return true
	case known.View == row.View && known.Answered() || !startAlike(known.Fingerprint, row.Fingerprint):
		return false
	case known.Response == 0 && identicalRequests(known.Fingerprint, row.Fingerprint), known.ExchangeID == 0:
		return true
	}
	stored, err := r.load(known.ExchangeID)
	if err != nil {
		r.failed = cmp.Or(r.failed, err)
		return false
	}
	// Of a forgotten exchange only the keys are left. What belay sent is not stored as Burp recorded it.
	if stored.ID == 0 || stored.Source == httpmsg.FromBelay {
		return true
	}
	shown, same := row.traffic(), r.placeholders.SameMessage
	return same(stored.Request, stored.Partial.Request, shown.Request, shown.Partial.Request) &&
		(known.Response == 0 || same(stored.Response, stored.Partial.Response, shown.Response, shown.Partial.Response))
}

func (r *recognizer) startsWith(rows []*shownRow, known []match.Entry) bool {
	return len(rows) >= len(known) && slices.EqualFunc(known, rows[:len(known)], r.same)
}
