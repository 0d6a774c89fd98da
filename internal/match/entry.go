package match

import (
	"hash/crc32"
	"time"
)

// An Entry ties one row of Burp's history to the exchange that is stored for it.
type Entry struct {
	ID         int64 // of the row, from 1 up
	ExchangeID int64 // 0 for a row that could not be read, or that was a request of belay's to a model
	Fingerprint
}

// A Fingerprint lets a source know a row of Burp's history again, though it has no ids or its ids have changed.
type Fingerprint struct {
	Request  int64 // hashes of the request's parts
	Response int64 // likewise; 0 while there is no response
	Checksum int64 // of the request in its high half, and of the response in its low half
	// View stands for the row's note and for the extension's way to cut and redact. While it stays the same,
	// Burp shows an answered row the same. It is 0, as is Checksum, in a row that format 13 stored.
	// In a row that came with Burp's own number, it is the row's Stamp.
	View int64

	ResponseCutAway bool // the cut came before the response, so none will show
	Background      bool // a browser makes this request by itself, in any project
}

// Answered reports whether Burp has shown as much of a response as it will.
func (f Fingerprint) Answered() bool { return f.Response != 0 || f.ResponseCutAway }

// Numbered reports whether the row came with Burp's own number, and so with its exact bytes, target and time.
func (f Fingerprint) Numbered() bool { return f.View < 0 }

// Stamp returns that of a numbered row.
func (f Fingerprint) Stamp() Stamp { return Stamp(f.View) }

// A Stamp stands for a numbered row's time and note. It is negative, and no other View is. Stamps are stored.
type Stamp int64

const stampNoteBits = 1<<24 - 1

// StampOf takes the time to the second, since a saved project may keep no more of it.
func StampOf(at time.Time, note string) Stamp {
	const sign = -1 << 63
	return Stamp(sign | max(0, at.Unix())<<24 | int64(crc32.ChecksumIEEE([]byte(note)))&stampNoteBits | 1)
}

// SameTime reports whether two stamps can be those of one row.
func (s Stamp) SameTime(other Stamp) bool { return s.Outdated() == other.Outdated() }

// Outdated returns a stamp with the same time that no row has, so that the row is read again.
func (s Stamp) Outdated() Stamp { return s &^ stampNoteBits }
