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

// ErrOtherCommand is why an entry among curl commands is skipped if it is some other command, or prose.
var ErrOtherCommand = export.ErrOtherCommand

// IsExport reports whether a text starts as curl commands, a log or an export do. It is false for raw requests.
func IsExport(text string) bool { return export.IsTraffic(text) }

// ReadExport streams a file in any format that belay imports, telling them apart by content.
// An error ends the stream; a cut file first yields its whole entries.
// The caller owns the bytes of each item. A zip, and a large WebSocket's
// messages, wait in a file in spoolFolder or, if that is "", in memory.
func ReadExport(r io.Reader, spoolFolder string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		err := export.Read(r, spoolFolder, func(item Item) bool { return yield(item, nil) })
		if err != nil {
			yield(Item{}, err)
		}
	}
}
