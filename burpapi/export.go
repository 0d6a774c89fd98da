package burpapi

import (
	"io"
	"iter"

	"belay/burpapi/internal/export"
	"belay/internal/httpmsg"
)

// Item is one entry of a file: an exchange, an issue, a scope, or the reason why it was skipped.
type Item struct {
	Exchange httpmsg.Exchange
	Scope    []byte // instead, for a Burp settings file: its target.scope alone
	Skipped  error  // instead, for one bad entry: which one and why
	Warning  string // beside Exchange, such as a damaged body that was kept as captured

	Messages []httpmsg.SocketMessage // beside a WebSocket's handshake
	Evidence bool                    // Exchange belongs to the next Issue
	Issue    *httpmsg.Issue          // instead, in a scanner report
}

// ReadExport streams Burp's "Save items" or scanner-issue XML, a HAR, a raw
// HTTP request or Burp's project settings, telling them apart by content.
// An error ends the stream; a cut file first yields its whole entries.
// The caller owns the bytes of each item.
func ReadExport(r io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		err := export.Read(r, func(item export.Item) bool { return yield(Item(item), nil) })
		if err != nil {
			yield(Item{}, err)
		}
	}
}
