package burpapi

import (
	"io"
	"iter"

	"belay/burpapi/internal/export"
)

// Item is one entry of a file: an exchange, a WebSocket message, an issue, a scope, or the reason why it was skipped.
type Item = export.Item

// A SpoolError is a fault of the disk, and none of the file that is read.
type SpoolError = export.SpoolError

// ReadExport streams Burp's "Save items" or scanner-issue XML, a HAR, raw
// HTTP requests or Burp's project settings, telling them apart by content.
// An error ends the stream; a cut file first yields its whole entries.
// The caller owns the bytes of each item. A large WebSocket's messages wait
// for their handshake in a file in spoolFolder or, if that is "", in memory.
func ReadExport(r io.Reader, spoolFolder string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		err := export.Read(r, spoolFolder, func(item Item) bool { return yield(item, nil) })
		if err != nil {
			yield(Item{}, err)
		}
	}
}
