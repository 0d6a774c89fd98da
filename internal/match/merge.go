package match

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// IsLacking reports whether an exchange is known to lack some of its bytes or headers.
func IsLacking(x httpmsg.Exchange) bool { return x.Partial.Any() || x.Stripped }

// HasWholeResponse is false where a file may have left out what Burp had: a raw request its response, or a HAR the body.
func HasWholeResponse(x httpmsg.Exchange) bool {
	if x.Source == httpmsg.FromBurpXML {
		return true
	}
	response := httpmsg.Parse(x.Response)
	bodiless := response.Get("Content-Length") == "0" || slices.Contains([]int{101, 204, 304}, response.Status())
	return len(response.Body) > 0 || bodiless
}

// A version is one message of an exchange, as one export has it.
type version struct {
	httpmsg.Message
	partial, stripped bool
}

func versionsOf(x httpmsg.Exchange) [2]version {
	// Where the request is partial, a file with no response may have lost that too.
	lostResponse := x.Partial.Request && len(x.Response) == 0
	return [2]version{
		{Message: httpmsg.Parse(x.Request), partial: x.Partial.Request, stripped: x.Stripped},
		{Message: httpmsg.Parse(x.Response), partial: x.Partial.Response || lostResponse, stripped: x.Stripped},
	}
}

// Merge joins two exports of one exchange, and reports whether they can be the same exchange. They must
// agree in all but what one of them lacks. With unmarked, stored may lack something without saying so.
func Merge(stored, entry httpmsg.Exchange, unmarked bool) (best httpmsg.Exchange, same bool) {
	var messages [2][]byte
	var partial [2]bool
	anyLack := IsLacking(stored) || IsLacking(entry)
	ours, theirs := versionsOf(stored), versionsOf(entry)
	for i := range messages {
		worse, better := ours[i], theirs[i]
		if unmarked && len(worse.Body) < len(better.Body) && !sameContent(worse, better) {
			worse.partial = true
			anyLack = true
		}
		if better.partial && (!worse.partial || len(better.Body) <= len(worse.Body)) || !worse.partial && IsLacking(entry) {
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
		best.Target = stored.Target
		best.Guessed = stored.Guessed
	}
	return best, anyLack
}

func (v version) agreesWith(better version) bool {
	if v.partial && len(v.Head) == 0 {
		return true
	}
	ours, theirs := endToEndHeaders(v.Message), endToEndHeaders(better.Message)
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

// content returns the body decompressed, since one exporter writes it so and another does not.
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
