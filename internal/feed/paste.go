package feed

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

var (
	// A request line alone is more likely a quotation, so a header must follow it.
	pastedRequest  = regexp.MustCompile(`^\s*[A-Z][A-Z_-]* [^\r\n]+ HTTP/\d(\.\d)?[ \t]*[\r\n]+:?[\w-]+:`)
	pastedResponse = regexp.MustCompile(`\rHTTP/\d(\.\d)? \d{3}\b`)
)

// IsRequest reports whether a paste starts as a raw HTTP request does.
func IsRequest(paste string) bool {
	const longestStart = 16 << 10
	return pastedRequest.MatchString(paste[:min(len(paste), longestStart)])
}

// Paste stores a pasted request, and the response if one follows. The same paste gives the same exchange.
func Paste(ctx context.Context, st *store.Store, paste string) (store.Summary, error) {
	text, sure := RestoreLineEnds(paste)
	for item, err := range burpapi.ReadExport(strings.NewReader(text)) {
		if err = cmp.Or(err, item.Skipped); err != nil {
			return store.Summary{}, err
		}
		x := item.Exchange
		if !sure {
			x.Note = "pasted; the line ends in the body are a guess"
		}
		stored, err := st.NewImporter().Add(ctx, []httpmsg.Exchange{x})
		if err != nil {
			return store.Summary{}, err
		}
		x.ID = stored.IDs[0]
		return store.Summarize(x), st.Learn(ctx)
	}
	return store.Summary{}, errors.New("the paste holds no request")
}

// RestoreLineEnds undoes what a terminal did to a pasted request. Some pass it
// on untouched; tmux and xterm make a CR of each LF; others make one CR of each
// line end. It reports whether the line ends of the body are beyond doubt.
func RestoreLineEnds(paste string) (text string, sure bool) {
	if strings.Contains(paste, "\n") {
		return paste, true
	}
	paste = strings.TrimLeft(paste, " \t\r")
	end := "\r"
	if _, rest, _ := strings.Cut(paste, "\r"); strings.HasPrefix(rest, "\r") {
		end = "\r\r"
	}
	at := pastedResponse.FindStringIndex(paste)
	if at == nil {
		return restoreMessage(paste, end)
	}
	request, sure := restoreMessage(paste[:at[0]+1], end)
	response, alsoSure := restoreMessage(paste[at[0]+1:], end)
	return request + response, sure && alsoSure
}

// restoreMessage takes end for what became of a CRLF. A body has two readings,
// with CRLF and with LF. Content-Length picks one if they differ in length.
func restoreMessage(text, end string) (string, bool) {
	withCRLF := strings.NewReplacer(end, "\r\n", "\r", "\n")
	head, body, found := strings.Cut(text, end+end)
	if head = withCRLF.Replace(head); found {
		head += "\r\n\r\n"
	}
	m := httpmsg.Parse([]byte(head))
	likely, other := withCRLF.Replace(body), strings.ReplaceAll(body, "\r", "\n")
	framed := m.Get("Transfer-Encoding") != "" || strings.HasPrefix(m.MediaType(), "multipart/")
	if !framed && (end == "\r" || strings.Count(likely, "\n") > strings.Count(likely, "\r")) {
		likely, other = other, likely
	}
	size, err := strconv.Atoi(m.Get("Content-Length"))
	fits := func(reading string) bool {
		return err == nil && len(strings.TrimRight(reading, "\r\n")) <= size && size <= len(reading)
	}
	if fits(other) && !fits(likely) {
		return head + other, true
	}
	return head + likely, likely == other || fits(likely) && !fits(other) || !strings.Contains(strings.TrimRight(body, "\r"), "\r")
}
