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
		usual := !isEdit && slices.Contains([]string{"host", "accept", "content-type"}, name)
		if !usual && name != "cookie" && !isRoutine(name, h.Value, true) {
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

// Echoes returns the offsets in [Raw] where the values that a model chose come back in the response, each as its start
// and its end. Whole values come first. It searches redacted text without the tripwire's suspects, so it confirms no guess.
func (s Sent) Echoes(request, response privacy.Clean) (found [][2]int) {
	text := string(response.Searchable())
	offset := length(Raw(request, privacy.Clean{}))
	for _, probe := range s.probes(string(request.Searchable())) {
		for at, tries := 0, 0; tries < mostEchoes; tries++ {
			i := strings.Index(text[at:], probe)
			if i < 0 {
				break
			}
			at += i + len(probe)
			echo := [2]int{offset + at - len(probe), offset + at}
			if !slices.ContainsFunc(found, func(other [2]int) bool { return other[0] < echo[1] && echo[0] < other[1] }) {
				found = append(found, echo)
			}
		}
	}
	return found
}

// showReflections shows the raw bytes around the places where a chosen value comes back.
// A short response is there to be read as it is, and needs none.
func (v view) showReflections(room int) (out output) {
	const margin, longestEcho, introRoom = 70, 160, 110
	if v.Sent == nil || v.response.body.size() <= smallBody && room >= smallBody {
		return out
	}
	echoes := v.Sent.Echoes(v.Request, v.Response)
	if len(echoes) == 0 {
		return out
	}
	var lines output
	var shown []span
	r := v.response
	for _, echo := range echoes {
		if slices.ContainsFunc(shown, func(s span) bool { return s.start <= echo[0] && echo[1] <= s.end }) {
			continue
		}
		start := cutPoint(r.text, max(echo[0]-margin, r.head.start))
		start += strings.LastIndexByte(r.text[start:echo[0]], '\n') + 1
		end := cutPoint(r.text, min(echo[1], echo[0]+longestEcho)+margin)
		if i := strings.IndexByte(r.text[min(echo[1], end):end], '\n'); i >= 0 {
			end = echo[1] + i
		}
		around := r.trimmed(span{start, max(start, end)})
		if lines.size+around.size()+len("offset=12345678: \n") > room-introRoom {
			break
		}
		shown = append(shown, around)
		lines.quote(privacy.Format("offset=%s: %s", privacy.Number(around.start), r.slice(around)))
	}
	count := privacy.Number(min(len(echoes), mostEchoes))
	if len(echoes) >= mostEchoes {
		count = privacy.Format("%s or more", count)
	}
	out.note(privacy.Format("places in the response with a value that you sent, or a word of it: %s, from offset=%s",
		count, privacy.Number(echoes[0][0])))
	out.append(lines)
	return out
}

// smallBody is the size up to which any body is shown as it is.
const smallBody = 1000
