package builtin

import (
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A shownPlace is a place as it reads in one exchange.
type shownPlace struct {
	tracePlace
	marker, text privacy.Clean
}

func (x redacted) placesOf(handle string) (places []shownPlace) {
	const most = 200 // occurrences in one message
	for i, message := range []privacy.Clean{x.request, x.response} {
		hidden := message.Hidden()
		if i == 0 && x.Source == httpmsg.FromBelay || !slices.ContainsFunc(hidden, func(h privacy.Hidden) bool { return h.Handle == handle }) {
			continue
		}
		text, at := string(message.Searchable()), 0
		head := len(httpmsg.Parse([]byte(text)).Head)
		for range most {
			n := strings.Index(text[at:], ":"+handle+"]")
			if n < 0 {
				break
			}
			start := strings.LastIndexByte(text[:at+n], '[')
			at += n + len(handle) + 2
			p := shownPlace{marker: message.Slice(start, at-start), text: fieldAt(message, text, head, max(start, 0))}
			p.tracePlace = tracePlace{string(x.origin().Searchable()), string(p.text.Searchable()), i == 1}
			if len(p.marker.Hidden()) > 0 && !slices.ContainsFunc(places, func(old shownPlace) bool { return old.tracePlace == p.tracePlace }) {
				places = append(places, p)
			}
		}
	}
	return places
}

var (
	nameBefore = regexp.MustCompile(`(?:%[0-9A-Fa-f]{2}|^|[^\w.\[\]-])([\w.\[\]-]{1,60})\\?["']?\s*(?:[=:>]|%3[DdAa])\s*\\?["']?$`)
	nameInTag  = regexp.MustCompile(`\bname=["']?([\w.\[\]-]{1,60})(?:[^<>]*\b(?:value|content)=["']?|"\s+)$`)
)

// fieldAt names the place at an offset, in the message's own redacted words.
func fieldAt(message privacy.Clean, text string, head, at int) privacy.Clean {
	const reach = 160
	part, from := privacy.Fixed("the body"), max(head, at-reach)
	if at < head {
		line := strings.LastIndexByte(text[:at], '\n') + 1
		name, _, _ := strings.Cut(text[line:at], ":")
		part, from = privacy.Join(privacy.Fixed("the "), message.Slice(line, min(len(name), 60)), privacy.Fixed(" header")), max(min(at, line+len(name)+1), at-reach)
		if line == 0 {
			part, from = privacy.Fixed("the URL"), max(0, at-reach)
		}
	}
	for _, pattern := range []*regexp.Regexp{nameInTag, nameBefore} {
		if m := pattern.FindStringSubmatchIndex(text[from:at]); m != nil {
			return privacy.Join(message.Slice(from+m[2], m[3]-m[2]), privacy.Fixed(" in "), part)
		}
	}
	return part
}
