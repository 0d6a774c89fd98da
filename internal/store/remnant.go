package store

import (
	"bytes"
	"regexp"
	"strconv"

	"belay/internal/httpmsg"
)

var (
	// gapMark is what burp-ai-agent leaves in place of a value.
	gapMark = regexp.MustCompile(`\[(?:STRIPPED|(?:JWT_)?REDACTED)\]|host-[0-9a-f]{12}\.local`)
	// oneValue may run over into the name of the next header, as its patterns do.
	oneValue = regexp.MustCompile(`^[^\n]*(?:\n\S*)?$`)
)

// A remnant is what Burp left of one message: pieces, with a gap between each two.
type remnant struct {
	pieces [][]byte
	open   bool // the message may go on after the last piece
}

// A reading is one way to take a partial exchange: its request and its response.
type reading [2]remnant

func messagesOf(x httpmsg.Exchange) [2][]byte { return [2][]byte{x.Request, x.Response} }

// readingsOf returns two for an exchange with marks in it, since traffic can hold them too.
func readingsOf(x httpmsg.Exchange) []reading {
	literal := reading{
		{pieces: [][]byte{x.Request}, open: !endsAsDeclared(x.Request)},
		{pieces: [][]byte{x.Response}, open: true},
	}
	if !mayHoldMarks(x.Request) && !mayHoldMarks(x.Response) {
		return []reading{literal}
	}
	return []reading{literal, {splitAtMarks(x.Request, len(x.Response) == 0 && literal[0].open), splitAtMarks(x.Response, true)}}
}

// mayHoldMarks spares most messages the slow pattern.
func mayHoldMarks(message []byte) bool {
	for _, part := range []string{"REDACTED]", "[STRIPPED]", "host-"} {
		if bytes.Contains(message, []byte(part)) {
			return true
		}
	}
	return false
}

func endsAsDeclared(request []byte) bool {
	m := httpmsg.Parse(request)
	length := m.Get("Content-Length")
	return bytes.HasSuffix(m.Head, []byte("\n\r\n")) && m.Get("Transfer-Encoding") == "" &&
		(length == strconv.Itoa(len(m.Body)) || length == "" && len(m.Body) == 0)
}

func splitAtMarks(message []byte, open bool) remnant {
	r, from := remnant{open: open}, 0
	if mayHoldMarks(message) {
		for _, at := range gapMark.FindAllIndex(message, -1) {
			r.pieces, from = append(r.pieces, message[from:at[0]]), at[1]
		}
	}
	r.pieces = append(r.pieces, message[from:])
	return r
}

func (r reading) fits(whole httpmsg.Exchange) bool {
	return r[0].fits(whole.Request) && r[1].fits(whole.Response)
}

// size is how many bytes vouch for a match.
func (r reading) size() (n int) {
	for _, part := range r {
		for _, piece := range part.pieces {
			n += len(piece)
		}
	}
	return n
}

func (r remnant) fits(whole []byte) bool {
	rest, ok := bytes.CutPrefix(whole, r.pieces[0])
	for i := 1; ok && i < len(r.pieces); i++ {
		piece := r.pieces[i]
		at := bytes.Index(rest, piece)
		if i == len(r.pieces)-1 && bytes.HasSuffix(rest, piece) && (!r.open || len(piece) == 0) {
			at = len(rest) - len(piece)
		}
		if ok = at >= 0 && isOneValue(r.pieces[i-1], rest[:at]); ok {
			rest = rest[at+len(piece):]
		}
	}
	return ok && (r.open || len(rest) == 0)
}

// isOneValue reports whether a mark can stand for gap, after the text before.
func isOneValue(before, gap []byte) bool {
	nextParameter := bytes.HasSuffix(before, []byte("=")) && bytes.ContainsRune(gap, '&')
	nextString := bytes.HasSuffix(before, []byte(`"`)) && bytes.ContainsRune(gap, '"')
	return !nextParameter && !nextString && oneValue.Match(gap)
}
