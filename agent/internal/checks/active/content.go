package active

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

// Only the start of a huge body is compared.
const (
	maxLeaves = 2000
	maxDepth  = 8
	maxText   = 1 << 20
)

// A leaf is one plain value in JSON.
type leaf struct {
	path, value string
	kind        gjson.Type
	written     string // its key, as evidence can quote it
}

func leavesOf(text string) (all []leaf) {
	var walk func(path []string, key, node gjson.Result)
	walk = func(path []string, key, node gjson.Result) {
		if node.Type != gjson.JSON {
			all = append(all, leaf{strings.Join(path, "."), node.String(), node.Type, key.Raw})
			return
		}
		index := 0
		node.ForEach(func(key, child gjson.Result) bool {
			step := key.Str
			if index++; node.IsArray() {
				step = strconv.Itoa(index - 1)
			}
			if len(path) < maxDepth {
				walk(append(slices.Clip(path), step), key, child)
			}
			return len(all) < maxLeaves
		})
	}
	if root := gjson.Parse(text); root.Type == gjson.JSON && gjson.Valid(text) {
		walk(nil, gjson.Result{}, root)
	}
	return all
}

// An answer is a response, read once.
type answer struct {
	httpmsg.Message
	id     int64
	status int
	text   string
	leaves []leaf // if it is JSON
}

func read(id int64, response []byte) answer {
	m := httpmsg.Parse(response)
	return answer{m, id, m.Status(), string(m.Body[:min(len(m.Body), maxText)]), leavesOf(string(m.Body))}
}

const refusalWords = `not found|no such|does not exist|access denied|forbidden|unauthori[sz]ed|not (?:allowed|authori[sz]ed|permitted)|permission|` +
	`(?:log|sign)[ -]?in|session (?:has )?expired|\berror\b|\b40[134]\b`

var (
	refusalText = regexp.MustCompile(`(?i)` + refusalWords)
	refusalPage = regexp.MustCompile(`(?i)<input[^>]+type=["']?password|http-equiv=["']?refresh|<(?:title|h1)[^>]*>[^<]*(?:` + refusalWords + `)`)
)

// served is false for a refusal, also one with the status 200: a login form, a soft 404, an error in JSON.
func (a answer) served() bool {
	const short = 200
	switch {
	case a.status/100 != 2 || strings.TrimSpace(a.text) == "":
		return false
	case a.leaves == nil:
		return !refusalPage.MatchString(a.text) && (len(a.text) > short || !refusalText.MatchString(a.text))
	}
	return !slices.ContainsFunc(a.leaves, func(l leaf) bool {
		switch top, _, _ := strings.Cut(strings.ToLower(l.path), "."); top {
		case "error", "errors":
			return l.value != "" && l.value != "false" && l.value != "0"
		case "success", "ok":
			return l.value == "false"
		case "message", "detail", "status", "code":
			return len(a.text) <= short && refusalText.MatchString(l.value)
		}
		return false
	})
}

var token = regexp.MustCompile(`[\pL\pN]+`)

// alike allows for a clock, a nonce or an echo of the path.
func (a answer) alike(b answer) bool {
	return a.status == b.status && overlap(token.FindAllString(a.text, -1), token.FindAllString(b.text, -1)) >= 0.7
}

// sameShape reports whether two JSON answers are records of one kind.
func (a answer) sameShape(b answer) bool {
	fields := func(leaves []leaf) (names []string) {
		for _, l := range leaves {
			names = append(names, l.written)
		}
		return names
	}
	return a.leaves != nil && overlap(fields(a.leaves), fields(b.leaves)) >= 0.7
}

// overlap is the share of all words that both have.
func overlap(a, b []string) float64 {
	sides := map[string]int{}
	for side, words := range [][]string{a, b} {
		for _, word := range words {
			sides[word] |= 1 << side
		}
	}
	both := 0
	for _, in := range sides {
		if in == 0b11 {
			both++
		}
	}
	return float64(both) / float64(max(1, len(sides)))
}
