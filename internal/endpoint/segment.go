package endpoint

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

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
}

func (s Segment) String() string {
	return [...]string{"", "{id}", "{date}", "{secret}", "{slug}"}[s.Kind] + s.Text
}

// Split returns the segments of a path, without the query and matrix parameters, and the offset of each.
func Split(pathAndQuery string) (texts []string, starts []int) {
	const maxSegments = 32
	p, _, _ := strings.Cut(pathAndQuery, "?")
	at := 0
	for i, text := range strings.SplitN(p, "/", maxSegments) {
		if bare, _, _ := strings.Cut(text, ";"); i > 0 {
			texts = append(texts, bare)
			starts = append(starts, at)
		}
		at += len(text) + 1
	}
	return texts, starts
}

var (
	marker = regexp.MustCompile(`\[(STRIPPED|(JWT_)?REDACTED)[:\]]|\*{8}`)
	// personalMarker matches any other marker. Personal data in a path names a record, as a mail address does.
	personalMarker = regexp.MustCompile(privacy.MarkerPattern)
	date           = regexp.MustCompile(`^(19|20)\d\d-[01]\d(-[0-3]\d([T _].*)?)?$`)
	// numbered matches an id with digits in it. A version, or a product such as 2fa, base64 and x509, is a name.
	numbered = regexp.MustCompile(`^-?\d[\d,.]*$|(^|[-_:.])\d{3,}($|[-_:.])|\d{5}`)
	version  = regexp.MustCompile(`^(v\d+\w{0,7}|v?\d\.\d{1,2})$`)
)

func classify(text string) Segment {
	if !strings.ContainsAny(text, "0123456789[*@") || version.MatchString(text) {
		return Segment{Literal, text}
	}
	extension := extensionOf(text)
	switch stem := strings.TrimSuffix(text, extension); {
	case strings.Trim(stem, "0123456789") == "":
		return Segment{ID, extension}
	case marker.MatchString(stem):
		return Segment{Secret, extension}
	case date.MatchString(stem):
		return Segment{Date, extension}
	case strings.Contains(stem, "@") || strings.Contains(stem, "%40") || personalMarker.MatchString(stem):
		return Segment{Kind: ID}
	case looksRandom(stem) || numbered.MatchString(stem):
		return Segment{ID, extension}
	}
	return Segment{Literal, text}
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

// isRoute reports whether a segment is probably a fixed route of the application, however many siblings it has.
func isRoute(name string) bool {
	name = strings.ToLower(name)
	first := name[:strings.IndexAny(name+"-", "-_.")]
	return name == "" || isRoot(name) || slices.Contains(handlerExtensions, path.Ext(name)) ||
		strings.Count(name, "-") < 2 && slices.Contains(routeWords, first)
}

var handlerExtensions = strings.Fields(".php .asp .aspx .jsp .do .action .cgi")

var routeWords = strings.Fields(`add all auth bulk cancel change check config confirm count create current debug delete download
	edit export forgot get graphql health import index invite latest list login logout me new password profile refresh register
	remove reset save search self send set settings sign signin signup status token update upload verify`)

// isRoot reports whether the names below a segment are usually resources, not items.
func isRoot(name string) bool {
	roots := []string{"", "api", "rest", "admin", "app", "internal", "settings"}
	return version.MatchString(name) || slices.Contains(roots, strings.ToLower(name))
}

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
