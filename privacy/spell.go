package privacy

import (
	"bytes"
	"errors"
	"html"
	"net/url"
	"slices"
	"strings"

	"belay/internal/rawjson"
	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
)

var errLineBreak = errors.New("that secret holds a line break, so it cannot go into a header; leave it where it was")

// asNumber returns a secret that was a bare JSON number at this place. Its marker got quotes, which must be removed again.
func asNumber(seen []Sighting, at Place) (string, bool) {
	lead, quoted := strings.CutSuffix(at.Lead, `"`)
	for _, s := range seen {
		if quoted && detect.Flags(s.Flags)&detect.BareNumber != 0 && nameIn(s.Place.Lead) == nameIn(lead) {
			return s.Spelling, true
		}
	}
	return "", false
}

// spell returns a secret as it must be written at a place. If it has stood there before, it is spelled as it was then.
func spell(seen []Sighting, at Place) (string, error) {
	for _, s := range slices.Backward(seen) {
		if s.Place == at {
			return s.Spelling, nil
		}
	}
	wasCookie := func(s Sighting) bool { return s.Place.Part == inCookie && s.Place.Encoding == asIs }
	if i := slices.IndexFunc(seen, wasCookie); i >= 0 && at.Part == inCookie {
		return seen[i].Spelling, nil
	}
	// The shortest spelling is the one under the fewest encodings.
	shortest := slices.MinFunc(seen, func(a, b Sighting) int { return len(a.Spelling) - len(b.Spelling) })
	plain := decodeFrom(shortest.Place, shortest.Spelling)
	if shortest.Kind.IsPersonal() { // a plus in it may be a space, or may be itself
		plain = string(detect.PlainPersonal([]byte(shortest.Spelling), detect.Kind(shortest.Kind)))
	}
	spelling := encodeFor(at, plain)
	if at.Part != inBody && strings.ContainsAny(spelling, "\r\n") {
		return "", errLineBreak
	}
	return spelling, nil
}

// decodeFrom returns the secret itself, given how it was spelled at a place.
func decodeFrom(at Place, spelling string) string {
	var unescaper decode.Unescaper
	v := []byte(spelling)
	switch {
	case at.Encoding == "":
		v = decode.Unescape(v)
	case at.Encoding == asJSON:
		v = unescaper.Decode(nil, v, '\\')
	case at.Encoding == asXML:
		v = unescaper.Decode(nil, v, '&')
	case at.Encoding == asQuery && !bytes.ContainsAny(v, "/="): // with those, it is base64 that nobody escaped
		v = unescaper.Decode(nil, plusAsSpace(v), '%')
	case at.Encoding != asIs || at.Part == inCookie:
		v = unescaper.Decode(nil, v, '%')
	}
	return string(v)
}

// encodeFor escapes a secret for a place, from the inside out. The lead shows whether
// the place is nested, such as in JSON inside a form's field.
func encodeFor(at Place, v string) string {
	lead := strings.ToUpper(at.Lead)
	switch {
	case strings.HasSuffix(lead, "%22"), strings.HasSuffix(lead, `\"`), strings.HasSuffix(lead, "&QUOT;"):
		v = inJSONString(v)
	case strings.HasSuffix(lead, "%3D"), strings.HasSuffix(lead, "=") && (at.Encoding == asJSON || at.Encoding == asXML):
		v = url.QueryEscape(v)
	}
	switch {
	case at.Encoding == asPath:
		return url.PathEscape(v)
	case at.Encoding == asQuery, at.Part == inCookie && strings.ContainsAny(v, `;, "\`):
		return url.QueryEscape(v)
	case at.Encoding == asJSON && strings.HasSuffix(strings.TrimRight(lead, " "), `":`):
		return `"` + inJSONString(v) + `"`
	case at.Encoding == asJSON:
		return inJSONString(v)
	case at.Encoding == asXML:
		return html.EscapeString(v)
	}
	return v
}

func inJSONString(v string) string {
	quoted := rawjson.Quote(v)
	return quoted[1 : len(quoted)-1]
}
