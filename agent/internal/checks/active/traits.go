package active

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// A trait is a word of a response, in lower case, with the region that it stands in: an element of a page, an attribute,
// a key of JSON, or the header Location. Responses are compared by their traits.
type trait struct{ region, word string }

type traits map[trait]bool

var (
	standInOrMarker = lazyregexp.New(privacy.MarkerPattern + `|(?i)` + markerStart + `[a-z]{5}`)
	joinedName      = lazyregexp.New(`[[:alnum:]]+(?:[_-]+[[:alnum:]]+)+`)
	jsonEscape      = lazyregexp.New(`\\u00[0-9a-fA-F]{2}|\\[nrt]`)
)

// maxWithNumbers is the size of the largest JSON whose numbers count. In a page they are clocks and counters.
const maxWithNumbers = 2 << 10

// noWord is the word of a trait that says only that its region is there.
const noWord = ""

func traitsOf(resp response) traits {
	all := traits{}
	location, _, _ := strings.Cut(resp.Get("Location"), "?")
	switch {
	case resp.jsonValues != nil:
		for _, v := range resp.jsonValues {
			all.add(steadyName(v.path), v.value, len(resp.text) <= maxWithNumbers)
		}
	case resp.text == "":
		all.add("no body", "", false)
	default:
		all.addMarkup(resp.text)
	}
	if location != "" {
		all.add("Location", location, false)
	}
	return all
}

// addMarkup takes each text's region from the tag before it. A plain text has only one.
func (all traits) addMarkup(page string) {
	region := ""
	for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken {
			if token.Type != html.EndTagToken {
				all.add(region, token.Data, false)
			}
			continue
		}
		region = standInOrMarker().ReplaceAllString(token.Data, "")
		for _, a := range token.Attr {
			if a.Key == "class" || a.Key == "id" || a.Key == "name" {
				region += " " + steadyName(a.Val)
			}
		}
		for _, a := range token.Attr {
			all.add(region+" @"+a.Key, a.Val, false)
		}
	}
}

// add undoes the escapes in which a response may repeat a probe, and leaves out what looks like a nonce.
func (all traits) add(region, text string, withNumbers bool) {
	if region != "" && strings.TrimSpace(text) == "" {
		all[trait{region, noWord}] = true
	}
	text = jsonEscape().ReplaceAllString(html.UnescapeString(withoutNonces(text, withNumbers)), " ")
	for _, word := range wordsOf(httpmsg.Unescape(httpmsg.Unescape(text, false), false)) {
		if isPlainWord(word) || withNumbers && withoutDigits(word) == "" {
			all[trait{region, strings.ToLower(word)}] = true
		}
	}
}

// steadyName returns a name without the parts that may be made up anew for each response.
func steadyName(name string) string {
	words := wordsOf(withoutNonces(name, false))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return !isPlainWord(word) }), "-")
}

// withoutNonces removes stand-ins, and the whole of each name with a random part, such as form-4afb4e67. The redactor hides
// such a name only when it happens to look random enough, so its other words would come and go by chance.
func withoutNonces(text string, withNumbers bool) string {
	const shortest = 6
	isRandom := func(word string) bool {
		letters := len(withoutDigits(word))
		return len(word) >= shortest && letters < len(word) && (letters > 0 || !withNumbers)
	}
	text = standInOrMarker().ReplaceAllString(text, "")
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return text
	}
	return joinedName().ReplaceAllStringFunc(text, func(name string) string {
		if slices.ContainsFunc(wordsOf(name), isRandom) {
			return ""
		}
		return name
	})
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isPlainWord reports whether a word has no digit, and changes its case no more often than a name in code does.
func isPlainWord(word string) bool {
	const mostCapitals = 3
	capitals, afterCapital := 0, true
	for _, r := range word {
		if unicode.IsDigit(r) {
			return false
		}
		if unicode.IsUpper(r) && !afterCapital {
			capitals++
		}
		afterCapital = unicode.IsUpper(r)
	}
	return capitals <= mostCapitals
}
