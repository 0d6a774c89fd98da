package readable

import (
	"net/http"
	"slices"
	"strings"
)

// IsRoutine reports whether a header is one that browsers or servers add to everything, with a value that they would give it.
// No header that bears on security, sessions or cache control is routine, so a reader can trust that such a one is missing.
func IsRoutine(name, value string, inRequest bool) bool {
	name, value = strings.ToLower(name), strings.Trim(value, blanks)
	switch {
	case name == "content-length":
		return isNumber(value)
	case name == "connection", name == "proxy-connection":
		return madeOf(value, "-", "keep alive close")
	case inRequest:
		return isRoutineInRequest(name, value)
	}
	switch name {
	case "date", "last-modified":
		_, err := http.ParseTime(value)
		return err == nil
	case "etag":
		return strings.Trim(strings.ToLower(value), `abcdefghijklmnopqrstuvwxyz0123456789_"/+-=:.`) == ""
	case "keep-alive":
		return madeOf(value, "=, ", "timeout max")
	case "transfer-encoding":
		return value == "chunked"
	case "content-encoding":
		return madeOf(value, "", codings)
	case "accept-ranges":
		return madeOf(value, "", "bytes none")
	case "vary":
		return strings.EqualFold(value, "Accept-Encoding")
	case "alt-svc":
		return madeOf(value, `=":;,- `, "h ma clear quic v")
	}
	return false
}

const (
	codings  = "gzip deflate br zstd identity q"
	browsers = "mozilla windows nt win wow x linux ubuntu android k macintosh intel mac macos os iphone ipad ios cpu like " +
		"arm aarch i e rv applewebkit khtml gecko chrome headlesschrome chromium google crios cros safari firefox edg edge " +
		"microsoft opr opera brave version mobile not a brand"
)

func isRoutineInRequest(name, value string) bool {
	switch name {
	case "user-agent":
		return strings.HasPrefix(value, "Mozilla/5.0 (") && madeOf(value, "/.,;:_() ", browsers)
	case "sec-ch-ua", "sec-ch-ua-platform", "sec-ch-ua-mobile":
		return madeOf(value, `"/.,;:_()=?- `, browsers+" v")
	case "accept":
		return madeOf(value, "/*,;=.+- ",
			"text html css application xhtml xml image avif webp apng png svg jxl heic signed exchange v b q")
	case "accept-encoding":
		return madeOf(value, "*,;=. ", codings)
	case "accept-language":
		return isLanguageList(value)
	case "sec-fetch-site":
		return value == "same-origin" || value == "none" // another site's request is worth seeing
	case "sec-fetch-mode", "sec-fetch-dest":
		return madeOf(value, "-",
			"navigate no cors same origin websocket document empty script style image font iframe manifest worker "+
				"sharedworker serviceworker")
	case "sec-fetch-user", "upgrade-insecure-requests", "dnt", "sec-gpc", "priority":
		return madeOf(value, "?=, ", "u i")
	case "cache-control", "pragma":
		return value == "no-cache" || value == "max-age=0"
	case "te":
		return value == "trailers"
	}
	return false
}

// madeOf reports whether a value has only short numbers, the given punctuation and the given words.
func madeOf(value, punctuation, words string) bool {
	const longestValue, longestNumber = 200, 8
	if len(value) > longestValue {
		return false
	}
	known := strings.Fields(words)
	isPunctuation := func(r rune) bool { return strings.ContainsRune(punctuation, r) }
	for part := range strings.FieldsFuncSeq(strings.ToLower(value), isPunctuation) {
		if len(part) > longestNumber && isNumber(part) {
			return false
		}
		for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return '0' <= r && r <= '9' }) {
			if !slices.Contains(known, word) {
				return false
			}
		}
	}
	return true
}

func isLanguageList(value string) bool {
	for item := range strings.SplitSeq(value, ",") {
		tag, weight, _ := strings.Cut(strings.TrimSpace(item), ";q=")
		language, region, _ := strings.Cut(tag, "-")
		if len(language) > 3 || len(region) > 4 || strings.Trim(weight, "0123456789.") != "" ||
			strings.Trim(strings.ToLower(language+region), "abcdefghijklmnopqrstuvwxyz*") != "" {
			return false
		}
	}
	return true
}
