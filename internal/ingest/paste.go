package ingest

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A request line alone is more likely a quotation, so a header must follow it.
var pastedRequest = regexp.MustCompile(`^\s*[A-Z][A-Z_-]* [^\r\n]+ HTTP/\d(\.\d)?[ \t]*[\r\n]+:?[\w-]+:`)

// IsRequest reports whether a paste starts as a raw HTTP request does.
func IsRequest(paste string) bool {
	const longestStart = 16 << 10
	return pastedRequest.MatchString(paste[:min(len(paste), longestStart)])
}

// Paste stores each pasted request, with its response if one follows. The same paste gives the same exchanges.
func Paste(ctx context.Context, st *store.Store, paste string) ([]store.Summary, error) {
	text, sure := httpmsg.RestoreLineEnds(paste)
	var pasted []httpmsg.Exchange
	for item, err := range burpapi.ReadExport(strings.NewReader(text), "") {
		if err := cmp.Or(err, item.Skipped); err != nil {
			return nil, err
		}
		if !sure {
			item.Exchange.Note = "pasted; the line ends in the body are a guess"
		}
		pasted = append(pasted, item.Exchange)
	}
	stored, err := st.Exchanges.NewImporter(connect.Placeholders).Add(ctx, pasted)
	if err != nil {
		return nil, err
	}
	summaries := make([]store.Summary, len(pasted))
	for i, x := range pasted {
		x.ID = stored.IDs[i]
		summaries[i] = store.Summarize(x)
	}
	return summaries, st.Sightings.Learn(ctx)
}
