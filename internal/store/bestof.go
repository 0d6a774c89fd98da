package store

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// A version is one message of an exchange, as one export has it.
type version struct {
	httpmsg.Message
	partial, stripped bool
}

func versionsOf(x httpmsg.Exchange) [2]version {
	// Where the request is partial, a file with no response may have lost that too.
	lostResponse := x.Partial.Request && len(x.Response) == 0
	return [2]version{
		{httpmsg.Parse(x.Request), x.Partial.Request, x.Stripped},
		{httpmsg.Parse(x.Response), x.Partial.Response || lostResponse, x.Stripped},
	}
}

// bestOf joins two exports of one exchange, and reports whether they can be that.
// They must agree in all but what one of them lacks. An unmarked one may lack something without saying so.
func bestOf(stored, entry httpmsg.Exchange, unmarked bool) (best httpmsg.Exchange, same bool) {
	var messages [2][]byte
	var partial [2]bool
	anyLack := isLacking(stored) || isLacking(entry)
	ours, theirs := versionsOf(stored), versionsOf(entry)
	for i := range messages {
		worse, better := ours[i], theirs[i]
		if unmarked && len(worse.Body) < len(better.Body) && !sameContent(worse, better) {
			worse.partial, anyLack = true, true
		}
		if better.partial && (!worse.partial || len(better.Body) <= len(worse.Body)) || !worse.partial && isLacking(entry) {
			worse, better = better, worse
		}
		if !worse.agreesWith(better) {
			return best, false
		}
		head := better.Head
		if better.stripped && !worse.stripped && len(worse.Head) > 0 {
			head = worse.Head
		}
		messages[i] = slices.Concat(head, better.Body)
		partial[i] = better.partial && len(head) > 0
	}
	best = entry
	best.Request, best.Response = messages[0], messages[1]
	best.Partial = httpmsg.Partial{Request: partial[0], Response: partial[1]}
	best.Stripped = stored.Stripped && entry.Stripped
	if entry.Guessed {
		best.Target, best.Guessed = stored.Target, stored.Guessed
	}
	return best, anyLack
}

func (v version) agreesWith(better version) bool {
	if v.partial && len(v.Head) == 0 {
		return true
	}
	ours, theirs := fieldsOf(v.Message), fieldsOf(better.Message)
	if v.stripped || better.stripped {
		for _, name := range []string{"cookie", "authorization", "set-cookie"} {
			delete(ours, name)
			delete(theirs, name)
		}
	}
	if v.Status() != better.Status() || !maps.Equal(ours, theirs) {
		return false
	}
	if !v.partial {
		return sameContent(v, better)
	}
	gaps := strings.HasPrefix(v.MediaType(), "multipart/")
	return isPartOf(v.Body, better.Body, gaps) || isPartOf(v.content(), better.content(), gaps)
}

// content is the body unpacked, as one exporter writes it and another does not.
func (v version) content() []byte {
	if content, err := v.Content(); err == nil {
		return content
	}
	return v.Body
}

func sameContent(a, b version) bool { return bytes.Equal(a.content(), b.content()) }

// isPartOf reports whether whole starts with part or, if gaps are allowed, holds its bytes in their order.
// It passes over the bytes that a wrong charset or an editor changes.
func isPartOf(part, whole []byte, gaps bool) bool {
	fragile := func(c byte) bool { return c >= utf8.RuneSelf || c == '\r' || c == '\n' || c == '?' }
	at := 0
	for _, c := range part {
		if fragile(c) {
			continue
		}
		for at < len(whole) && whole[at] != c && (gaps || fragile(whole[at])) {
			at++
		}
		if at == len(whole) || whole[at] != c {
			return false
		}
		at++
	}
	return true
}
