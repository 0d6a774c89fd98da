// Package audit keeps an engagement's records in files that only grow.
//
// Each line has its number, the keyed hash of the line before it, and its own.
// The head, a file apart, has the number and the hash of the last line. A writer
// always goes on from the head, whatever the log ends in, so no write can close a gap.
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

// version is that of a line and of the head.
const version = 1

// A Record is one line of the log.
type Record struct {
	Version int   `json:"v"`
	Seq     int64 `json:"seq"`
	activity.Record
	Prev string `json:"prev"`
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

// The labels keep a line from passing for a head.
const (
	lineLabel = "belay audit record\n"
	headLabel = "belay audit head\n"
)

// A link is a line's place in the chain.
type link struct {
	seq       int64
	prev, mac string
}

// origin is what the first record follows.
func origin() link { return link{mac: strings.Repeat("0", macSize)} }

func (l link) follows(before link) bool { return l.seq == before.seq+1 && l.prev == before.mac }

// A signer has the engagement's key. It is not safe for concurrent use.
type signer struct{ keyed hash.Hash }

func newSigner(key string) signer { return signer{hmac.New(sha256.New, []byte(key))} }

func (s signer) sum(label string, text []byte) string {
	s.keyed.Reset()
	s.keyed.Write([]byte(label))
	s.keyed.Write(text)
	return hex.EncodeToString(s.keyed.Sum(nil))
}

// sign returns the line for a value whose last field is prev, and its hash.
func (s signer) sign(label string, value any) (line []byte, mac string, err error) {
	if line, err = rawjson.Line(value); err != nil {
		return nil, "", err
	}
	line = bytes.TrimSuffix(line, []byte(afterMAC+"\n"))
	mac = s.sum(label, line)
	return append(line, beforeMAC+mac+afterMAC+"\n"...), mac, nil
}

// check returns a line's link, if the line is as the key's holder wrote it.
func (s signer) check(label string, line []byte) (link, bool) {
	const ending = len(beforeMAC) + macSize + len(afterMAC)
	if !bytes.HasPrefix(line, []byte(beforeSeq)) || len(line) < len(beforeSeq)+len(beforePrev)+macSize+ending {
		return link{}, false
	}
	signed := line[:len(line)-ending]
	mac := s.sum(label, signed)
	if !hmac.Equal(line[len(signed):], []byte(beforeMAC+mac+afterMAC)) {
		return link{}, false
	}
	digits, _, _ := bytes.Cut(signed[len(beforeSeq):], []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 64)
	return link{seq, string(signed[len(signed)-macSize:]), mac}, err == nil
}

// bare drops what an editor may add to a line without changing what it says.
func bare(line []byte) []byte { return bytes.Trim(line, " \t\r\n\ufeff") }

// lines yields those that are not blank, with their numbers.
func lines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			if number++; len(bare(line)) > 0 && !yield(number, bare(line)) {
				return
			}
		}
	}
}

// splitScrap takes off the end of a file what a write that broke off would leave: a line with no end, and not whole.
func splitScrap(data []byte) (whole, scrap []byte) {
	start := bytes.LastIndexByte(data, '\n') + 1
	if last := bare(data[start:]); len(last) == 0 || json.Valid(last) || hasEnding(last) {
		return data, nil
	}
	return data[:start], data[start:]
}

// hasEnding says whether a whole record's end stands anywhere in a line. No string in a record can spell it.
func hasEnding(line []byte) bool {
	_, rest, found := bytes.Cut(line, []byte(beforeMAC))
	return found && len(rest) >= macSize+len(afterMAC)
}
