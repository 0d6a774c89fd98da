package scope

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxReadings bounds the work on one path. A path with more readings counts as matching every excluded path and no
// included one.
const maxReadings = 128

// location is a request's path and query. A reading is a path that some server may take it for. The readings are worked
// out once, and only if a rule for the host asks for them.
type location struct {
	path, query string
	all         []string
}

func newLocation(pathAndQuery string) location {
	path, query, _ := strings.Cut(pathAndQuery, "?")
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return location{path: lower(path), query: query}
}

// readings returns the path as written, then every path that normalising can turn it into. Proxies and servers each
// apply some of the steps, in an order of their own. The list is not complete if there are more than maxReadings.
func (l *location) readings() (all []string, complete bool) {
	if l.all == nil {
		l.all = []string{l.path}
		if !isPlain(l.path) {
			l.expand()
		}
	}
	return l.all, len(l.all) <= maxReadings
}

func (l *location) expand() {
	steps := []func(string) string{
		unescape, foldLookalikes, dropParameters, mergeSlashes, resolveDots, trimSegments, cutAtTerminator, dropAuthority,
	}
	if i := strings.IndexAny(l.path, " \t\v\f\r"); i >= 0 { // where a request line's target ends
		l.all = append(l.all, l.path[:i])
	}
	for i := 0; i < len(l.all) && len(l.all) <= maxReadings; i++ {
		for _, step := range steps {
			if next := step(l.all[i]); !slices.Contains(l.all, next) {
				l.all = append(l.all, next)
			}
		}
	}
}

// isPlain reports whether no step would change path.
func isPlain(path string) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '%' || r == '\\' || r == ';' || r == '#' }
	return !strings.ContainsFunc(path, odd) && !strings.Contains(path, "//") &&
		!strings.Contains(path, "./") && !strings.HasSuffix(path, ".")
}

// lower converts s to lower case. It keeps bytes that are not UTF-8, which strings.ToLower would replace.
func lower(s string) string {
	if utf8.ValidString(s) {
		return strings.ToLower(s)
	}
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// unescape undoes %2f and IIS's %u002f. Unlike net/url, it goes on past a bad escape.
func unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if n, ok := hexAfter(s[i:], "%", 2); ok {
			out = append(out, byte(n))
			i += 2
		} else if n, ok := hexAfter(s[i:], "%u", 4); ok {
			out = utf8.AppendRune(out, rune(n))
			i += 5
		} else {
			out = append(out, s[i])
		}
	}
	return lower(string(out))
}

func hexAfter(s, mark string, digits int) (uint64, bool) {
	s, marked := strings.CutPrefix(s, mark)
	if !marked || len(s) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], 16, 16)
	return n, err == nil
}

// foldLookalikes reads backslashes, overlong UTF-8 and full-width forms as
// the characters that some servers take them for.
func foldLookalikes(path string) string {
	for _, pair := range [][2]string{{"\xc0\xae", "."}, {"\xc0\xaf", "/"}, {"\xc1\x9c", "/"}} {
		path = strings.ReplaceAll(path, pair[0], pair[1])
	}
	return strings.ReplaceAll(lower(norm.NFKC.String(path)), `\`, "/")
}

func dropParameters(path string) string {
	return eachSegment(path, func(segment string) string {
		name, _, _ := strings.Cut(segment, ";")
		return name
	})
}

// trimSegments drops what URL parsers and Windows ignore in a name.
func trimSegments(path string) string {
	for _, ignored := range []string{"\t", "\r", "\n"} {
		path = strings.ReplaceAll(path, ignored, "")
	}
	return eachSegment(path, func(segment string) string {
		segment = strings.TrimFunc(segment, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		if name := strings.TrimRight(segment, ". "); name != "" {
			return name
		}
		return segment
	})
}

func eachSegment(path string, change func(string) string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = change(segment)
	}
	return strings.Join(segments, "/")
}

func mergeSlashes(path string) string {
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	return path
}

// resolveDots keeps empty segments, unlike path.Clean: /a//../b is /a/b to some servers.
func resolveDots(path string) string {
	var kept []string
	for segment := range strings.SplitSeq(path[1:], "/") {
		switch segment {
		case ".":
		case "..":
			kept = kept[:max(len(kept)-1, 0)]
		default:
			kept = append(kept, segment)
		}
	}
	if strings.HasSuffix(path, "/.") || strings.HasSuffix(path, "/..") {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

// cutAtTerminator cuts the path where a second URL parser, or a C string, would end it.
func cutAtTerminator(path string) string {
	if i := strings.IndexAny(path, "?#\x00"); i >= 0 {
		return path[:i]
	}
	return path
}

// dropAuthority reads //x/admin as a URL parser does, with x for a host.
func dropAuthority(path string) string {
	if !strings.HasPrefix(path, "//") {
		return path
	}
	_, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	return "/" + rest
}
