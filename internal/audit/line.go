// Package audit keeps an engagement's records in files that only grow. A Writer appends to them, and Open returns a
// Snapshot to read or verify.
//
// Each line has its number, the keyed hash of the line before it, and its own hash. The head is a separate file with
// the number and the hash of the last line. A writer always goes on from the head, whatever the log ends in, so no
// later write can hide a gap.
package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"iter"
	"strconv"
	"strings"

	"belay/internal/activity"
	"belay/internal/rawjson"
)

// version is the format of a line and of the head.
const version = 1

// A Record is one line of the log.
type Record struct {
	Version int   `json:"v"`   // the format's version
	Seq     int64 `json:"seq"` // the record's number
	activity.Record
	Prev string `json:"prev"` // the `mac` of the record before it
	MAC  string `json:"mac,omitempty"`
}

// A line starts with its version and number, and ends with the two hashes, so
// that the chain is followed without decoding the rest.
const (
	beforeSeq  = `{"v":1,"seq":`
	beforePrev = `,"prev":"`
	beforeMAC  = `","mac":"`
	afterMAC   = `"}`
	macSize    = 2 * sha256.Size
)

// The labels are hashed with the text, so that a line cannot pass for a head.
const (
	lineLabel = "belay audit record\n"
	headLabel = "belay audit head\n"
)

// A chainLink is a line's position in the chain.
type chainLink struct {
	seq       int64
	prev, mac string
}

// chainStart returns the link that the first record follows.
func chainStart() chainLink { return chainLink{mac: strings.Repeat("0", macSize)} }

func (l chainLink) follows(before chainLink) bool {
	return l.seq == before.seq+1 && l.prev == before.mac
}

// A signer hashes lines with the engagement's key. It is not safe for concurrent use.
type signer struct{ keyed hash.Hash }

func newSigner(key string) signer { return signer{hmac.New(sha256.New, []byte(key))} }

func (s signer) sum(label string, text []byte) string {
	s.keyed.Reset()
	s.keyed.Write([]byte(label))
	s.keyed.Write(text)
	return hex.EncodeToString(s.keyed.Sum(nil))
}

// sign returns the line for a value, and the line's hash. The value's last field must be prev.
func (s signer) sign(label string, value any) (line []byte, mac string, err error) {
	line, err = rawjson.Line(value)
	if err != nil {
		return nil, "", err
	}
	line = bytes.TrimSuffix(line, []byte(afterMAC+"\n"))
	mac = s.sum(label, line)
	return append(line, beforeMAC+mac+afterMAC+"\n"...), mac, nil
}

// check returns a line's link, and reports whether the line is as the key's holder wrote it.
func (s signer) check(label string, line []byte) (chainLink, bool) {
	const ending = len(beforeMAC) + macSize + len(afterMAC)
	if !bytes.HasPrefix(line, []byte(beforeSeq)) || len(line) < len(beforeSeq)+len(beforePrev)+macSize+ending {
		return chainLink{}, false
	}
	signed := line[:len(line)-ending]
	mac := s.sum(label, signed)
	if !hmac.Equal(line[len(signed):], []byte(beforeMAC+mac+afterMAC)) {
		return chainLink{}, false
	}
	digits, _, _ := bytes.Cut(signed[len(beforeSeq):], []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 64)
	return chainLink{seq: seq, prev: string(signed[len(signed)-macSize:]), mac: mac}, err == nil
}

// trimLine drops what an editor may add to a line without changing what it says.
func trimLine(line []byte) []byte { return bytes.Trim(line, " \t\r\n\ufeff") }

// numberedLines yields the lines that are not blank, trimmed, with their numbers.
func numberedLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			number++
			if len(trimLine(line)) > 0 && !yield(number, trimLine(line)) {
				return
			}
		}
	}
}

// splitTornLine splits off the end of a file what an interrupted write would leave: an incomplete line with no line feed.
func splitTornLine(data []byte) (whole, torn []byte) {
	start := bytes.LastIndexByte(data, '\n') + 1
	if last := trimLine(data[start:]); len(last) == 0 || json.Valid(last) || hasRecordEnd(last) {
		return data, nil
	}
	return data[:start], data[start:]
}

// hasRecordEnd reports whether a line contains the end of a whole record. No string inside a record can contain that text.
func hasRecordEnd(line []byte) bool {
	_, rest, found := bytes.Cut(line, []byte(beforeMAC))
	return found && len(rest) >= macSize+len(afterMAC)
}
