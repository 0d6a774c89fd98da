package export

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
)

// Burp's log and ZAP's export are messages between lines of equals signs. Neither escapes such a line in a body, so a
// true Content-Length counts for more than they do.

const (
	lineEnd  = `(?:\r*\n|\r+)`
	burpRule = `={54}[ \t]*`
	// burpHeading captures the time of day, which is in the tester's language, and the URL of the host.
	burpHeading = burpRule + lineEnd + `([^\r\n]{0,40}?)[ \t]+(https?://\S+)[^\r\n]*` + lineEnd + burpRule + lineEnd
	zapHeading  = `={3,4} ?\d+ ={10}[ \t]*` + lineEnd
	statusStart = `HTTP/\d(?:\.\d)? \d{3}\b`
)

var (
	burpLogStart = lazy.Regexp(`^` + burpHeading)
	zapStart     = lazy.Regexp(`^` + zapHeading)

	// Each of these matches what follows a message.
	afterBurpMessage = lazy.Regexp(`^(?:` + burpHeading + `|` +
		burpRule + `(?:\s*(?:\z|` + burpRule + `\s*\z|` + burpHeading + `)|\r?\n` + statusStart + `))`)
	afterZAPRequest  = lazy.Regexp(`^(?:\z|` + zapHeading + `|` + statusStart + `)`)
	afterZAPResponse = lazy.Regexp(`^(?:\z|` + zapHeading + `)`)

	burpRuleLine = lazy.Regexp(`^` + burpRule + `\s*`)
	// pastedRule matches the lines between two messages where a terminal has made CRs of all line ends.
	pastedRule = lazy.Regexp(burpHeading + `|` + zapHeading + `|` + burpRule + `(?:\r+|\z)`)
)

// ruleWindow holds a rule with the heading that may follow it.
const ruleWindow = 1 << 10

func (r *reader) readBurpLog() error {
	guessed := r.restoreLogLineEnds()
	for _, more := r.skipAny(space); more; _, more = r.skipAny(space) {
		heading := burpLogStart().FindSubmatch(r.peek(ruleWindow))
		if heading == nil {
			return errCut
		}
		x := httpmsg.Exchange{Source: httpmsg.FromBurpLog}
		addNote(&x, "logged at "+string(heading[1])) // the log has no date
		var fault error
		x.Target, _, fault = httpmsg.SplitURL(bracketed(string(heading[2])))
		r.skip(len(heading[0]))
		tooLarge, err := r.readLoggedPair(&x, afterBurpMessage(), afterBurpMessage(), burpRuleLine())
		if err != nil {
			return err
		}
		if err := r.emitLogged(x, guessed, cmp.Or(tooLarge, fault)); err != nil {
			return err
		}
	}
	return nil
}

// bracketed gives brackets to the IPv6 address of a URL that always has a port.
func bracketed(url string) string {
	authority := bareIPv6(url)
	if colon := strings.LastIndexByte(authority, ':'); colon > 0 {
		return strings.Replace(url, authority[:colon], "["+authority[:colon]+"]", 1)
	}
	return url
}

func (r *reader) readZAP() error {
	guessed := r.restoreLogLineEnds()
	for _, more := r.skipAny(space); more; _, more = r.skipAny(space) {
		heading := zapStart().Find(r.peek(ruleWindow))
		if heading == nil {
			return errCut
		}
		r.skip(len(heading))
		if r.entries == 0 && !requestLine().Match(r.peek(maxField)) {
			return errors.New(`the file holds ZAP's responses without their requests; choose "Export Messages to File"`)
		}
		x := httpmsg.Exchange{Source: httpmsg.FromZAP}
		tooLarge, err := r.readLoggedPair(&x, afterZAPRequest(), afterZAPResponse(), nil)
		if err != nil {
			return err
		}
		var fault error
		request := httpmsg.Parse(x.Request)
		x.Target, x.Guessed, fault = httpmsg.GuessTarget(request)
		// ZAP shows the whole URL, and sends only its path.
		if fault == nil && !x.Guessed {
			x.Request = bytes.Replace(x.Request, []byte(request.RequestTarget()), []byte(request.Path()), 1)
		}
		if err := r.emitLogged(x, guessed, cmp.Or(tooLarge, fault)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emitLogged(x httpmsg.Exchange, guessed bool, fault error) error {
	if fault == nil && !requestLine().Match(x.Request) {
		fault = errors.New("it has no request")
	}
	if guessed {
		addNote(&x, guessedLineEnds)
	}
	return r.emit(Item{Exchange: x}, fault)
}

// restoreLogLineEnds undoes what a terminal did to a log, and reports whether the line ends of a body are a guess.
func (r *reader) restoreLogLineEnds() (guessed bool) {
	if bytes.Contains(r.peek(ruleWindow), lf) {
		return false
	}
	text := string(r.peek(rawWindow))
	if r.err == nil {
		return false
	}
	var restored []byte
	at := 0
	for _, rule := range append(pastedRule().FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		messages, sure := httpmsg.RestoreLineEnds(text[at:rule[0]])
		guessed = guessed || !sure
		restored = append(restored, messages...)
		for line := range strings.FieldsFuncSeq(text[rule[0]:rule[1]], func(c rune) bool { return c == '\r' }) {
			restored = append(restored, line+"\r\n"...)
		}
		at = rule[1]
	}
	r.unread = restored
	return guessed
}

// readLoggedPair reads a request and its response, if one follows. If rule is set, it must close each of them.
func (r *reader) readLoggedPair(x *httpmsg.Exchange, afterRequest, afterResponse, rule *regexp.Regexp) (tooLarge, err error) {
	read := func(after *regexp.Regexp, mayHaveBody bool) (message []byte, partial bool) {
		text, over := r.loggedMessage(after, mayHaveBody)
		if over {
			tooLarge = errTooLarge
		}
		// In a log that was put together by hand, the next heading may be all that closes a message.
		if rule != nil && !burpLogStart().Match(r.peek(ruleWindow)) {
			closing := rule.Find(r.peek(ruleWindow))
			r.skip(len(closing))
			if closing == nil {
				err = errCut
			}
		}
		return fitLogged(text, mayHaveBody)
	}
	x.Request, x.Partial.Request = read(afterRequest, true)
	if start := r.peek(ruleWindow); statusLine().Match(start) {
		code := httpmsg.Parse(start[:min(len(start), ruleWindow)]).Status()
		mayHaveBody := httpmsg.StatusHasBody(code) && httpmsg.Parse(x.Request).Method() != http.MethodHead
		x.Response, x.Partial.Response = read(afterResponse, mayHaveBody)
	}
	return tooLarge, cmp.Or(err, r.failure())
}

// loggedMessage takes the text up to the next line that after matches, or else to the end of the file.
func (r *reader) loggedMessage(after *regexp.Regexp, mayHaveBody bool) (text []byte, over bool) {
	endsAt := func(offset int) bool {
		rest := r.peek(offset + ruleWindow)[offset:]
		return (len(rest) == 0 || rest[0] == '=' || rest[0] == 'H') && after.Match(rest[:min(len(rest), ruleWindow)])
	}
	message := cappedBuffer{limit: httpmsg.MaxSize + len(crlf)}
	if end := r.declaredEnd(); mayHaveBody && end > 0 && len(r.peek(end)) >= end {
		for range len(crlf) + 1 {
			if endsAt(end) {
				message.add(r.unread[:end])
				r.skip(end)
				return message.data, message.over
			}
			if !r.hasAt(end, "\r") && !r.hasAt(end, "\n") {
				break
			}
			end++
		}
	}
	for r.copyUntil("\n", &message) {
		message.add(lf)
		r.skip(len(lf))
		if endsAt(0) {
			break
		}
	}
	return message.data, message.over
}

// declaredEnd returns where the next message ends by its Content-Length, or 0.
func (r *reader) declaredEnd() int {
	start := r.peek(readSize)
	start = start[:min(len(start), readSize)]
	if rule := bytes.Index(start, []byte("\n===")); rule >= 0 {
		start = start[:rule+1]
	}
	m := httpmsg.Parse(start)
	if size := declaredLength(m); size > 0 && size <= httpmsg.MaxSize {
		return len(m.Head) + size
	}
	return 0
}

// fitLogged removes the line end that the log put after a message, and undoes what an editor or ZAP did to its text.
func fitLogged(text []byte, mayHaveBody bool) (message []byte, partial bool) {
	m := httpmsg.Parse(text)
	head, contentType, size := withCRLF(m.Head), m.Get("Content-Type"), declaredLength(m)
	body, found := bytes.CutSuffix(m.Body, crlf)
	if !found {
		body = bytes.TrimSuffix(body, lf)
	}
	lostBytes := bytes.Contains(body, replacement) && !httpmsg.IsTextType(contentType)
	switch {
	case !mayHaveBody || size <= 0 && len(bytes.Trim(body, "\r\n")) == 0:
		return head, len(head) > 0 && !bytes.HasSuffix(head, []byte("\r\n\r\n"))
	case m.Get("Transfer-Encoding") != "" && firstChunk().Match(body):
		bodies := [][]byte{body, m.Body, rechunked(bytes.ReplaceAll(body, crlf, lf))}
		whole := slices.IndexFunc(bodies, func(b []byte) bool { return isChunked(b) && bytes.HasSuffix(b, []byte("\r\n\r\n")) })
		return slices.Concat(head, bodies[max(0, whole)]), whole < 0
	case size == unknownSize:
		return slices.Concat(head, body), lostBytes
	}
	if original, found := loggedOriginal(m.Body, body, contentType, size, len(head) > len(m.Head)); found {
		return slices.Concat(head, original), false
	}
	unpacked := m.Get("Content-Encoding") != "" && statusLine().Match(head) && len(body) > 0 && body[0] != 0x1f
	return slices.Concat(head, body), lostBytes || len(body) < size && !unpacked
}

// loggedOriginal returns the body that has the declared size. trimmed lacks the last line end of written. If an editor has
// dropped the CRs, the log's own line end must not make up for one of them.
func loggedOriginal(written, trimmed []byte, contentType string, size int, lostCRs bool) (original []byte, found bool) {
	if lostCRs && size == len(withCRLF(trimmed)) {
		return withCRLF(trimmed), true
	}
	if size <= len(written) && len(bytes.Trim(written[size:], space)) == 0 {
		return written[:size], true
	}
	for _, body := range [][]byte{trimmed, written} {
		if original, found := firstOfSize(size, possibleOriginals(body, contentType)); found {
			return original, true
		}
	}
	return nil, false
}
