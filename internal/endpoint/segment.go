package endpoint

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"

	"belay/internal/lazyregexp"
	"belay/privacy"
)

// Kind is what a segment of a template stands for.
type Kind uint8

// The kinds.
const (
	Literal Kind = iota
	ID           // a number, a UUID, a hash or the like
	Date
	Secret // a redactor's marker
	Slug   // one of many names
)

// A Segment is what stands between two slashes of a template.
type Segment struct {
	Kind Kind
	Text string // the whole text of a Literal; for other kinds the file extension, if any
	Name string // what the application calls a Slug, if that is known
}

func (s Segment) String() string {
	if s.Kind == Slug {
		return "{" + cmp.Or(s.Name, "slug") + "}" + s.Text
	}
	return [...]string{"", "{id}", "{date}", "{secret}"}[s.Kind] + s.Text
}

// Split returns the segments of a path, without the query and matrix parameters, and the offset of each.
func Split(pathAndQuery string) (texts []string, starts []int) {
	const maxSegments = 32
	p, _, _ := strings.Cut(pathAndQuery, "?")
	at := 0
	parts := strings.SplitN(p, "/", maxSegments)
	texts, starts = parts[:0], make([]int, 0, len(parts))
	for i, text := range parts {
		if bare, _, _ := strings.Cut(text, ";"); i > 0 {
			texts = append(texts, bare)
			starts = append(starts, at)
		}
		at += len(text) + 1
	}
	return texts, starts
}

var (
	marker = lazyregexp.New(`\[(STRIPPED|(JWT_)?REDACTED)[:\]]|\*{8}`)
	// personalMarker matches any other marker. Personal data in a path names a record, as a mail address does.
	personalMarker = lazyregexp.New(privacy.MarkerPattern)
	date           = lazyregexp.New(`^(19|20)\d\d-[01]\d(-[0-3]\d([T _].*)?)?$`)
	// numbered matches an id with digits in it. A version, or a product such as 2fa, base64 and x509, is a name.
	numbered = lazyregexp.New(`^-?\d[\d,.]*$|(^|[-_:.])\d{3,}($|[-_:.])|\d{5}`)
	version  = lazyregexp.New(`^(v\d+\w{0,7}|v?\d\.\d{1,2})$`)
	// numberedName matches the name of a class or a page, such as MonthlyReport001.
	numberedName = lazyregexp.New(`^([A-Z][a-z]{2,}){2,}\d{1,6}$`)
)

// classify says what a segment is by its text alone. It reads the placeholders that it writes.
func classify(text string) Segment {
	if s, isPlaceholder := readPlaceholder(text); isPlaceholder {
		return s
	}
	if isEncodedNumber(text) || isRandomLetters(text) {
		return Segment{Kind: ID}
	}
	if !strings.ContainsAny(text, "0123456789[*@") || version().MatchString(text) {
		return Segment{Text: text}
	}
	extension := extensionOf(text)
	switch stem := strings.TrimSuffix(text, extension); {
	case strings.Trim(stem, "0123456789") == "":
		return Segment{Kind: ID, Text: extension}
	case marker().MatchString(stem):
		return Segment{Kind: Secret, Text: extension}
	case date().MatchString(stem):
		return Segment{Kind: Date, Text: extension}
	case strings.Contains(stem, "@") || strings.Contains(stem, "%40") || personalMarker().MatchString(stem):
		return Segment{Kind: ID}
	case (looksRandom(stem) || numbered().MatchString(stem)) && !numberedName().MatchString(stem):
		return Segment{Kind: ID, Text: extension}
	}
	return Segment{Text: text}
}

func readPlaceholder(text string) (Segment, bool) {
	if strings.HasPrefix(text, "{") {
		for _, kind := range []Kind{ID, Date, Secret} {
			if extension, found := strings.CutPrefix(text, Segment{Kind: kind}.String()); found {
				return Segment{Kind: kind, Text: extension}, true
			}
		}
	}
	return Segment{}, false
}

// isEncodedNumber reports whether text is a number in base64, as "Mg" is 2.
func isEncodedNumber(text string) bool {
	if text == "" || text[0] < 'M' || text[0] > 'O' {
		return false
	}
	digits, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
	return err == nil && strings.Trim(string(digits), "0123456789") == ""
}

// isRandomLetters reports whether text is a token that may have no digit: it changes case more often, and has fewer vowels,
// than a name in camel case.
func isRandomLetters(text string) bool {
	if len(text) < 16 || strings.ContainsAny(text, ".%[") {
		return false
	}
	isUpper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	var capitals, changes, vowels int
	for i := range len(text) {
		if isUpper(text[i]) {
			capitals++
		}
		if i > 0 && isUpper(text[i]) != isUpper(text[i-1]) {
			changes++
		}
		if strings.IndexByte("aeiouAEIOU", text[i]) >= 0 {
			vowels++
		}
	}
	return capitals*10 >= 3*len(text) && changes*10 >= 3*len(text) && vowels*10 < 3*len(text)
}

// extensionOf returns a file extension of two to five small letters, with its dot, or "".
func extensionOf(text string) string {
	extension := path.Ext(text)
	plausible := len(extension) >= 3 && len(extension) <= 6 && len(extension) < len(text)
	if plausible && strings.Trim(extension[1:], "abcdefghijklmnopqrstuvwxyz") == "" {
		return extension
	}
	return ""
}

// looksRandom reports whether text is hex, or switches between letters and digits as no name does.
func looksRandom(text string) bool {
	switches := 0
	for i := 1; i < len(text); i++ {
		if isDigit(text[i]) != isDigit(text[i-1]) {
			switches++
		}
	}
	isHex := len(text) >= 7 && strings.Trim(text, "0123456789abcdefABCDEF-") == ""
	return isHex || len(text) >= 8 && switches >= 4 && switches*8 >= len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Static reports whether a request fetched a script, a style, an image, a font or the like. A file that
// an application serves by id, with no extension, is not static.
func Static(r Request) bool {
	p, _, _ := strings.Cut(r.Path, "?")
	p, _, _ = strings.Cut(p, ";")
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	return reads && slices.Contains(staticExtensions, strings.ToLower(path.Ext(p)))
}

var staticExtensions = strings.Fields(`.js .mjs .css .map .png .jpg .jpeg .gif .svg .ico .webp .avif .bmp
	.woff .woff2 .ttf .otf .eot .mp3 .mp4 .webm .wasm`)

// Template returns the template of a single path. It never has a {slug}, because only a path's siblings can show one.
func Template(pathAndQuery string) string {
	texts, _ := Split(pathAndQuery)
	for i, text := range texts {
		texts[i] = classify(text).String()
	}
	return "/" + strings.Join(texts, "/")
}
