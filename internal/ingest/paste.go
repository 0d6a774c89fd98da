package ingest

import (
	"context"
	"errors"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/store"
)

// A request line alone is more likely a quotation, so a header must follow it.
var pastedRequest = lazyregexp.New(`^\s*[A-Z][A-Z_-]* [^\r\n]+ HTTP/\d(\.\d)?[ \t]*[\r\n]+:?[\w-]+:`)

// IsRequest reports whether a paste starts as a raw HTTP request does.
func IsRequest(paste string) bool {
	const longestStart = 16 << 10
	return pastedRequest().MatchString(paste[:min(len(paste), longestStart)])
}

// IsTraffic reports whether a paste starts as a raw request, a curl command, a log or an export does.
func IsTraffic(paste string) bool { return IsRequest(paste) || burpapi.IsExport(paste) }

// Pasted is what became of a paste.
type Pasted struct {
	Exchanges []store.Summary // at least one
	Warnings  []string
}

// Paste stores the exchanges of a paste. The same paste gives the same exchanges. After an error in the paste, nothing is stored.
func Paste(ctx context.Context, st *store.Store, paste string) (Pasted, error) {
	items, err := readPaste(paste)
	if err != nil {
		return Pasted{}, err
	}
	var pasted Pasted
	run := newImportRun(st, func(warning string) { pasted.Warnings = append(pasted.Warnings, warning) })
	run.onStored = func(x httpmsg.Exchange) { pasted.Exchanges = append(pasted.Exchanges, store.Summarize(x)) }
	for _, item := range items {
		if err := run.addItem(ctx, item); err != nil {
			return Pasted{}, err
		}
	}
	if err := run.finish(ctx); err != nil {
		return Pasted{}, err
	}
	if run.counts.Advice != "" {
		pasted.Warnings = append([]string{run.counts.Advice}, pasted.Warnings...)
	}
	if pasted.Exchanges == nil {
		return Pasted{}, errors.New(append(pasted.Warnings, "it holds no request")[0])
	}
	return pasted, nil
}

// readPaste refuses a paste that holds words of the tester's beside its requests, since those must reach the model.
func readPaste(paste string) (items []burpapi.Item, err error) {
	raw, sure := IsRequest(paste), true
	if raw {
		paste, sure = httpmsg.RestoreLineEnds(paste)
	}
	for item, err := range burpapi.ReadExport(strings.NewReader(paste), "") {
		switch {
		case err != nil:
			return nil, err
		case errors.Is(item.Skipped, burpapi.ErrOtherCommand):
			return nil, errors.New("it holds more than curl commands; paste those alone to store their requests")
		case raw && item.Skipped != nil:
			return nil, item.Skipped
		case item.Scope != nil:
			continue // only a file sets the scope
		case !sure:
			item.Exchange.Note = "pasted; the line ends in the body are a guess"
		}
		items = append(items, item)
	}
	return items, nil
}
