package active

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// Only the start of a huge body is compared.
const (
	maxJSONValues = 2000
	maxDepth      = 8
	maxText       = 1 << 20
)

// A jsonValue is a string, number or literal in a JSON document.
type jsonValue struct {
	path, value string
	kind        gjson.Type
}

func jsonValuesOf(text string) (all []jsonValue) {
	var walk func(path []string, node gjson.Result)
	walk = func(path []string, node gjson.Result) {
		if node.Type != gjson.JSON {
			all = append(all, jsonValue{path: strings.Join(path, "."), value: node.String(), kind: node.Type})
			return
		}
		index := 0
		node.ForEach(func(key, child gjson.Result) bool {
			step := key.Str
			if node.IsArray() {
				step = strconv.Itoa(index)
			}
			index++
			if len(path) < maxDepth {
				walk(append(slices.Clip(path), step), child)
			}
			return len(all) < maxJSONValues
		})
	}
	if root := gjson.Parse(text); root.Type == gjson.JSON && gjson.Valid(text) {
		walk(nil, root)
	}
	return all
}

// A response is a parsed response to a probe, with what the checks compare.
type response struct {
	httpmsg.Message
	id         int64
	status     int
	text       string
	jsonValues []jsonValue // nil unless the body is JSON
}

func readResponse(id int64, raw []byte) response {
	m := httpmsg.Parse(raw)
	return response{
		Message: m, id: id, status: m.Status(),
		text: string(m.Body[:min(len(m.Body), maxText)]), jsonValues: jsonValuesOf(string(m.Body)),
	}
}

const refusalWords = `not found|no such|does not exist|access denied|forbidden|unauthori[sz]ed|` +
	`not (?:allowed|authori[sz]ed|permitted)|permission|(?:log|sign)[ -]?in|session (?:has )?expired|\berror\b|\b40[134]\b`

var (
	refusalText = lazyregexp.New(`(?i)` + refusalWords)
	refusalPage = lazyregexp.New(`(?i)<input[^>]+type=["']?password|http-equiv=["']?refresh|<(?:title|h1)[^>]*>[^<]*(?:` +
		refusalWords + `)`)
)

// served reports whether the response gives content. It is false for a refusal, even with the status 200: a login form,
// a soft 404, an error in JSON.
func (resp response) served() bool {
	const short = 200
	switch {
	case resp.status/100 != 2 || strings.TrimSpace(resp.text) == "":
		return false
	case resp.jsonValues == nil:
		return !refusalPage().MatchString(resp.text) && (len(resp.text) > short || !refusalText().MatchString(resp.text))
	}
	return !slices.ContainsFunc(resp.jsonValues, func(v jsonValue) bool {
		switch top, _, _ := strings.Cut(strings.ToLower(v.path), "."); top {
		case "error", "errors":
			return v.value != "" && v.value != "false" && v.value != "0"
		case "success", "ok":
			return v.value == "false"
		case "message", "detail", "status", "code":
			return len(resp.text) <= short && refusalText().MatchString(v.value)
		}
		return false
	})
}

// holds reports whether the body has a word, in any letter case. The word is in lower case.
func (resp response) holds(word string) bool {
	return strings.Contains(strings.ToLower(resp.text), word)
}

// after returns wanted if it follows a marker within some bytes, and otherwise "".
func (resp response) after(marker string, within int, wanted string) string {
	for _, rest := range strings.Split(resp.text, marker)[1:] {
		if strings.Contains(rest[:min(len(rest), within)], wanted) {
			return wanted
		}
	}
	return ""
}

// plainText returns the body without the escapes of HTML and of slashes in JSON.
func (resp response) plainText() string {
	return strings.ReplaceAll(html.UnescapeString(resp.text), `\/`, "/")
}

// quoteOf returns a trait's word as the response spells it, or else the status line.
func (resp response) quoteOf(word string) string {
	if word == noWord {
		return resp.Line
	}
	spelled := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(word) + `\b`)
	return cmp.Or(spelled.FindString(resp.text), spelled.FindString(resp.Get("Location")), resp.Line)
}
