package readable

import (
	"slices"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Sent says how a request that a model wrote came about.
type Sent struct {
	// Base is the captured request that the model edited, or is empty if it wrote all of the request. It is never shown.
	Base string
}

const (
	// shortestProbe keeps out values that any page holds by chance.
	shortestProbe = 4
	mostProbes    = 8
	// mostEchoes is how many places are counted.
	mostEchoes = 100
)

// inputs returns the values that a request carries, decoded: its parameters, and if it is an edit, its headers and path.
func inputs(request string, isEdit bool) (values []string) {
	const largest, most = 1 << 20, 1000
	m := httpmsg.Parse([]byte(request[:min(len(request), largest)]))
	for p := range m.Params() {
		if len(values) < most && (isEdit || p.Type != httpmsg.InCookie) {
			values = append(values, p.Value)
		}
	}
	for _, h := range m.Headers[:min(len(m.Headers), most)] {
		name := strings.ToLower(h.Name)
		usual := !isEdit && slices.Contains([]string{"host", "accept", "content-type", "origin", "referer"}, name)
		if !usual && name != "cookie" && !IsRoutine(name, h.Value, true) {
			values = append(values, h.Value)
		}
	}
	path, _, _ := strings.Cut(m.Path(), "?")
	for _, segment := range strings.SplitN(path, "/", most) {
		if decoded := httpmsg.Unescape(segment, false); isEdit || strings.ContainsAny(decoded, `<>"'{`) {
			values = append(values, decoded)
		}
	}
	return values
}

// probes returns what to look for in the response: each value that the model chose, and the longest word of one that
// has punctuation, since that is what is left of it when a server escapes it.
func (s Sent) probes(request string) (all []string) {
	before := inputs(s.Base, true)
	for _, chosen := range inputs(request, s.Base != "") {
		holdsStandIn := false
		for i := 0; i < len(chosen) && !holdsStandIn; i++ {
			holdsStandIn = (chosen[i] == '[' || chosen[i] == 'h') && standInLength(chosen[i:]) > 0
		}
		if len(all) >= mostProbes || holdsStandIn || strings.Contains(chosen, "****") || slices.Contains(before, chosen) {
			continue
		}
		for _, probe := range []string{chosen, tellingWord(chosen, s.Base)} {
			if len(probe) >= shortestProbe && !isMarkupWord(probe) && !slices.Contains(all, probe) {
				all = append(all, probe)
			}
		}
	}
	return all
}

// tellingWord returns the longest word of a payload that neither a page nor the captured request would hold anyway.
func tellingWord(payload, base string) (longest string) {
	if !strings.ContainsAny(payload, `<>"'&\{`) {
		return ""
	}
	const enough = 1000
	for word := range strings.FieldsFuncSeq(payload[:min(len(payload), enough)], func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if len(word) > len(longest) && !isMarkupWord(word) && !strings.Contains(base, word) {
			longest = word
		}
	}
	return longest
}

func isMarkupWord(word string) bool {
	const words = "true false null script javascript iframe style input href body title textarea document window domain cookie " +
		"location http https select"
	return slices.Contains(strings.Fields(words), strings.ToLower(word))
}

// echoes returns the places in the response where the values that a model chose come back, those of whole values first.
// It searches the redacted text without the tripwire's suspects, so it confirms no guess.
func (v view) echoes() (found []span) {
	if v.Sent == nil {
		return nil
	}
	text := v.response.searchable()
	for _, probe := range v.Sent.probes(v.request.searchable()[:v.request.body.end]) {
		for at, tries := v.response.head.start, 0; tries < mostEchoes; tries++ {
			i := strings.Index(text[at:], probe)
			if i < 0 {
				break
			}
			at += i + len(probe)
			echo := span{at - len(probe), at}
			if !slices.ContainsFunc(found, func(other span) bool { return other.start < echo.end && echo.start < other.end }) {
				found = append(found, echo)
			}
		}
	}
	return found
}

// around returns an echo with a margin on each side, within its line.
func (m message) around(echo span, margin int) span {
	const longestEcho = 160
	start := max(CutPoint(m.text, echo.start-margin), m.head.start)
	start += strings.LastIndexAny(m.text[start:echo.start], "\r\n") + 1
	end := max(CutPoint(m.text, min(echo.end, echo.start+longestEcho)+margin), echo.start)
	if i := strings.IndexAny(m.text[echo.start:end], "\r\n"); i >= 0 {
		end = echo.start + i
	}
	return m.trimmed(span{start, end})
}

// showReflections shows the raw bytes around the places where a chosen value comes back.
// A short response is there to be read as it is, and needs none.
func (v view) showReflections(room int) (out output) {
	const margin = 70
	echoes := v.echoes()
	if len(echoes) == 0 || v.response.body.size() <= smallBody && room >= smallBody {
		return out
	}
	var lines output
	var shown []span
	var more privacy.Clean
	for _, echo := range echoes {
		if slices.ContainsFunc(shown, func(s span) bool { return s.start <= echo.start && echo.end <= s.end }) {
			continue
		}
		around := v.response.around(echo, margin)
		if lines.size+around.size()+len("offset=12345678: \n") > room-len(reflectionNote)-2*moreRoom {
			more = privacy.Format(", and more from offset=%s", privacy.Number(around.start))
			break
		}
		shown = append(shown, around)
		lines.quote(privacy.Format("offset=%s: %s", privacy.Number(around.start), v.response.slice(around)))
	}
	out.note(privacy.Format(reflectionNote, more))
	out.append(lines)
	return out
}

const reflectionNote = "a value that you sent, or a word of it, comes back in these raw bytes%s:"

// Gist returns a short line that tells a response's body from those of similar requests: the place where a value that the
// model chose comes back, or else a page's title, or else the body's start.
func Gist(x Exchange) privacy.Clean {
	const room, margin = 100, 25
	v := newView(x)
	b := v.responseBody()
	start := b.trimmed(b.span)
	if echoes := v.echoes(); len(echoes) > 0 && start.size() > room {
		around := b.first(v.response.around(echoes[0], margin), room)
		return privacy.Format("comes back at offset=%s: %s", privacy.Number(around.start), b.slice(around))
	}
	if i := strings.Index(b.at(start), "<title>"); i >= 0 && start.size() > room && b.isPage() {
		start = b.trimmed(span{start.start + i + len("<title>"), start.end})
		start.end = start.start + strings.IndexByte(b.at(b.first(start, room))+"<", '<')
	}
	e := b.excerpt()
	for line := range b.unindented(b.first(start, room)) {
		if e.size > 0 {
			e.add(privacy.Fixed(" "))
		}
		line.end = line.start + strings.IndexByte(b.at(line)+"\r", '\r')
		e.copy(line)
	}
	return e.result()
}
