package judge

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

// maxRead is how much of a body is compared.
const maxRead = 2 << 20

type format uint8

const (
	plainText format = iota
	markup           // HTML or XML
	jsonText
	binary
)

// An answer is a response, cut into what can be compared.
type answer struct {
	id       int64
	status   int
	redirect string // the host and path of Location
	handsOff bool   // it redirects to a signed address, which is as good as what is there
	cut      bool   // its source dropped the end
	throttle bool   // the server asks for fewer requests
	format   format
	isPage   bool // a whole HTML page, which has a frame
	hasLogin bool // it has a field for a password

	phrases []phrase
	pieces  []string // the texts that the phrases come from
	texts   set      // of the phrases
	slots   set      // of JSON's values, the empty ones too
	links   set      // the addresses that it names
	menu    set      // those of them that stand in a landmark
	objects []object // of JSON, outermost last
}

func (a *answer) served() bool     { return a.status/100 == 2 || a.handsOff }
func (a *answer) redirected() bool { return a.status/100 == 3 }

// A reader fills an answer.
type reader struct {
	splitter
	*answer
	base *url.URL // of the request; nil if that is no URL
	host hash
}

// readAnswer reads the response of an exchange. The splitter needs only its names and marks.
func readAnswer(x httpmsg.Exchange, s splitter) *answer {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	s.echoed = set{}
	eachWord(httpmsg.Unescape(request.Path(), true), func(word string, _ bool) { s.echoed.add(hashOf(word)) })
	r := reader{splitter: s, answer: &answer{
		id: x.ID, status: response.Status(), cut: x.Partial.Response, throttle: response.AsksToSlowDown(),
		slots: set{}, links: set{}, menu: set{},
	}}
	r.base, _ = url.Parse(x.Target.URL(request.Path()))
	r.host = hashOf(x.Target.Host)
	if to := r.resolve(response.Get("Location")); to != nil && r.redirected() {
		r.redirect = to.Host + to.Path
		r.links.add(addressKey(to))
	}
	if file, isSigned := signedTarget(response); isSigned {
		r.handsOff = true
		r.add(phrase{text: hashOf(file), length: 1, traits: isValue | isSecret})
		r.pieces = append(r.pieces, file)
	} else {
		r.readBody(response)
	}
	r.texts = make(set, len(r.phrases))
	for _, p := range r.phrases {
		r.texts.add(p.text)
	}
	return r.answer
}

func (r reader) readBody(response httpmsg.Message) {
	body, err := response.Text()
	if err != nil {
		r.readBinary(response)
		return
	}
	body = bytes.TrimSpace(body[:min(len(body), maxRead)])
	mediaType := response.MediaType()
	switch {
	case len(body) == 0:
	case (body[0] == '{' || body[0] == '[') && (strings.Contains(mediaType, "json") || gjson.ValidBytes(body)):
		r.format = jsonText
		r.readJSON(gjson.ParseBytes(body), emptyHash, 0)
	case strings.Contains(mediaType, "html") || body[0] == '<' && (mediaType == "" || strings.HasSuffix(mediaType, "xml")):
		r.format = markup
		r.readMarkup(body, strings.Contains(mediaType, "xml") && !strings.Contains(mediaType, "html"))
	default:
		for line := range strings.Lines(string(body)) {
			r.addText(line, emptyHash, isValue)
		}
	}
}

// readBinary cuts a body that is no text into runs of about 160 bytes, or 24 in its first kilobytes. The cuts depend on the
// bytes before them alone, so a date in a PDF or an archive changes only the run that it is in.
func (r reader) readBinary(response httpmsg.Message) {
	const shortest, longest, finePart = 32, 1024, 4096
	content, err := response.Content()
	if err != nil {
		content = response.Body
	}
	content = content[:min(len(content), maxRead)]
	r.format = binary
	slot, run, start := hashOf(response.MediaType()), emptyHash, 0
	var recent uint32 // depends on the last 16 bytes
	for i, c := range content {
		run = (run ^ hash(c)) * hashPrime
		recent = recent<<2 + uint32(c)*2654435761
		size := i + 1 - start
		isCut := size >= shortest && recent>>25 == 0 || i < finePart && size >= shortest/4 && recent>>28 == 0
		if isCut || size == longest || i+1 == len(content) {
			r.add(phrase{text: run, slot: slot, piece: -1, length: uint16(size), traits: isValue | isRandom})
			run, start = emptyHash, i+1
		}
	}
}

// addText adds the phrases of a text that stands in a slot.
func (r reader) addText(text string, slot hash, traits trait) {
	before := len(r.phrases)
	r.split(text, func(p phrase) {
		p.slot, p.piece = slot, int32(len(r.pieces))
		p.traits |= traits
		r.add(p)
	})
	if len(r.phrases) > before {
		r.pieces = append(r.pieces, text)
	}
}

func (r reader) add(p phrase) { r.phrases = append(r.phrases, p) }

// addLink notes where a reference leads. Traits are those of its place.
func (r reader) addLink(reference string, traits trait) {
	var key hash
	if r.base != nil && isPlainPath(reference) { // most are, and parsing a URL is slow
		key = r.host.plus(strings.TrimSuffix(reference, "/"))
	} else if to := r.resolve(reference); to != nil {
		key = addressKey(to)
	} else {
		return
	}
	r.links.add(key)
	if traits&inLandmark != 0 {
		r.menu.add(key)
	}
}

func isPlainPath(reference string) bool {
	return strings.HasPrefix(reference, "/") && !strings.HasPrefix(reference, "//") &&
		!strings.ContainsAny(reference, "?#% \n") && !strings.Contains(reference, "/.")
}

// resolve returns where a reference leads, or nil if it leads nowhere.
func (r reader) resolve(reference string) *url.URL {
	const longest = 2000
	if reference == "" || reference[0] == '#' || len(reference) > longest || r.base == nil {
		return nil
	}
	to, _ := r.base.Parse(strings.TrimSpace(reference)) // nil if it is broken
	return to
}

// isLike reports whether two answers are the same but for tokens, clocks and echoes.
func (a *answer) isLike(other *answer) bool {
	return a.status == other.status && a.redirect == other.redirect && a.isWithin(other) && other.isWithin(a)
}

func (a *answer) isWithin(other *answer) bool {
	for _, p := range a.phrases {
		if !other.texts.has(p.text) && !p.is(hasDigit|isEcho) {
			return false
		}
	}
	return true
}
