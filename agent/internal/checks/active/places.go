package active

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/script"
)

// places is a set of the places in a page where a marker can stand.
type places int

// The first five hold a marker as data. In the others it has become part of the page's structure.
const (
	inText      places = 1 << iota
	inRawText          // a comment, a title, a textarea or the like, where only one end tag counts
	inAttribute        // an attribute's value
	inAddress          // the value of an attribute that a browser follows
	inScript           // a script or an event handler
	asElement
	asAttribute
	asCode
	asScriptAddress
)

// sightings holds, for each place where a marker stands in a page, a quote of the first time.
type sightings map[places]string

func (s sightings) any(wanted places) bool { return s.quote(wanted) != "" }

func (s sightings) quote(wanted places) string {
	for place := inText; place <= asScriptAddress; place <<= 1 {
		if place&wanted != 0 && s[place] != "" {
			return s[place]
		}
	}
	return ""
}

// rendered reports whether a browser shows the response as a page. It needs no markup of its own for that.
func (resp response) rendered() bool {
	if resp.status/100 == 3 || strings.HasPrefix(strings.ToLower(resp.Get("Content-Disposition")), "attachment") {
		return false
	}
	if resp.Get("Content-Type") == "" {
		sniffs := !strings.EqualFold(resp.Get("X-Content-Type-Options"), "nosniff")
		return sniffs && strings.HasPrefix(http.DetectContentType([]byte(resp.text)), "text/html")
	}
	return slices.Contains([]string{"text/html", "application/xhtml+xml", "image/svg+xml"}, resp.MediaType())
}

// placesOf reads a page as a browser does, and returns where a marker stands in it.
func (resp response) placesOf(marker string) sightings {
	if !resp.rendered() || !resp.holds(marker) {
		return nil
	}
	found := sightings{}
	var open html.Token // the tag before the current token
	for z := html.NewTokenizer(strings.NewReader(resp.text)); z.Next() != html.ErrorToken; {
		raw := string(z.Raw())
		token := z.Token()
		if at := strings.Index(strings.ToLower(raw), marker); at >= 0 && at < len(raw) {
			const margin = 40
			quote := strings.ToValidUTF8(raw[max(0, at-margin):min(len(raw), at+len(marker)+margin)], "")
			for place, in := inText, placesIn(token, open, marker); place <= asScriptAddress; place <<= 1 {
				if in&place != 0 && found[place] == "" {
					found[place] = quote
				}
			}
		}
		open = token
	}
	return found
}

func placesIn(token, open html.Token, marker string) (in places) {
	rawTextTags := []string{"title", "textarea", "style", "noscript", "xmp", "iframe", "noembed", "noframes", "script"}
	switch {
	case token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken:
		if token.Data == marker {
			in = asElement
		}
		for _, a := range token.Attr {
			in |= placesInAttribute(token, a, marker)
		}
		return in
	case token.Type != html.TextToken:
		return inRawText
	case open.Type != html.StartTagToken || !slices.Contains(rawTextTags, open.Data):
		return inText
	case open.Data == "script" && runs(open):
		return placesInScript(token.Data, marker)
	}
	return inRawText
}

func placesInAttribute(tag html.Token, a html.Attribute, marker string) places {
	value := strings.ToLower(a.Val)
	followed := []string{"a href", "area href", "form action", "iframe src"}
	isFollowed := a.Key == "formaction" || slices.Contains(followed, tag.Data+" "+a.Key)
	switch {
	case a.Key == marker:
		return asAttribute
	case !strings.Contains(value, marker):
		return 0
	case strings.HasPrefix(a.Key, "on"):
		return inAttribute | placesInScript(a.Val, marker)
	case isFollowed && strings.HasPrefix(strings.TrimSpace(value), "javascript:void(0)//"+marker):
		return inAttribute | asScriptAddress
	case isFollowed && strings.HasPrefix(strings.TrimSpace(value), "javascript:"):
		return inAttribute | placesInScript(a.Val, marker)
	case isFollowed:
		return inAttribute | inAddress
	}
	return inAttribute
}

func placesInScript(source, marker string) places {
	if script.UsesName(source, marker) {
		return inScript | asCode
	}
	return inScript
}

// runs reports whether a script element holds code, and not data such as JSON.
func runs(tag html.Token) bool {
	at := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "type" })
	if at < 0 {
		return true
	}
	kind := strings.ToLower(strings.TrimSpace(tag.Attr[at].Val))
	return kind == "" || kind == "module" || strings.HasSuffix(kind, "javascript") || strings.HasSuffix(kind, "ecmascript")
}
