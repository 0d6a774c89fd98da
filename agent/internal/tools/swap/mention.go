package swap

import (
	"encoding/json"
	"html"
	"slices"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
)

// A mention is one place where a page hands out a value.
type mention struct {
	page       *page
	start, end int
	value      string // without the page's escapes
	label
	hidden bool // it is in a hidden field or a meta tag
}

// A label is what two mentions of one kind of token have in common, whatever the page.
type label struct {
	lead  string // the last word before the value, and the punctuation after that word
	field string // the name of the input or meta tag that the value is an attribute of, if any
}

func (m mention) inMetaTag() bool { return m.hidden && strings.HasPrefix(m.lead, "content=") }

// maxMentions bounds what is read of one page, such as a long list with a token in each row.
const maxMentions = 300

func isWord(r rune) bool { return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// mentionsOf finds a value in a page, under any of the usual escapes.
func (p *page) mentionsOf(value string) (all []mention) {
	var core string // the longest run that no escape changes
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isWord(r) }) {
		if len(run) > len(core) {
			core = run
		}
	}
	const longestEscape, most = len("&#x2B;"), 8
	before := strings.Index(value, core)
	for from, tries := 0, 0; core != "" && len(all) < most && tries < maxMentions; tries++ {
		i := strings.Index(p.text[from:], core)
		if i < 0 {
			break
		}
		hit := from + i
		for start := hit - before; start >= max(1, hit-longestEscape*before); start-- {
			previous := rune(p.text[start-1])
			if found, _ := p.valueAt(start); found == value && !isWord(previous) && previous != '\\' {
				all = append(all, p.mentionAt(start))
				break
			}
		}
		from = hit + len(core)
	}
	return all
}

// mentionsLike finds the values that a page hands out under a label.
func (p *page) mentionsLike(like label) (all []mention) {
	if known, found := p.labelled[like]; found {
		return known
	}
	for from := 0; like.lead != "" && len(all) < maxMentions && strings.Contains(p.text, like.field); {
		i := strings.Index(p.text[from:], like.lead)
		if i < 0 {
			break
		}
		from += i + len(like.lead)
		// A page may repeat what a model wrote, and a stand-in for that would tell the model whether it is a known secret.
		if m := p.mentionAt(from); m.label == like && m.value != "" && !holds(p.draft, m.value) {
			all = append(all, m)
		}
	}
	p.labelled[like] = all
	return all
}

// csrfMetaTags returns the page's tokens that serve all its forms and scripts.
func (p *page) csrfMetaTags() (all []mention) {
	for _, name := range []string{"csrf-token", "csrf_token", "_csrf"} {
		for _, quote := range []string{`"`, `'`} {
			all = append(all, p.mentionsLike(label{"content=" + quote, name})...)
		}
	}
	return all
}

func (p *page) mentionAt(start int) mention {
	m := mention{page: p, start: start}
	m.value, m.end = p.valueAt(start)
	const longestLead, longestTag = 64, 512
	before := p.text[max(0, start-longestLead):start]
	punctuation := strings.TrimRightFunc(before, func(r rune) bool { return !isWord(r) })
	if entity := strings.LastIndexByte(punctuation, '&'); entity >= 0 && strings.HasPrefix(before[entity:], "&quot;") {
		punctuation = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(before[:entity], ": "), "&quot;"), "=")
	}
	m.lead = before[len(strings.TrimRightFunc(punctuation, isWord)):]
	if !strings.HasPrefix(m.lead, "value=") && !strings.HasPrefix(m.lead, "content=") {
		return m
	}
	opening := p.text[max(0, start-longestTag):start]
	closing, _, _ := strings.Cut(p.text[m.end:min(len(p.text), m.end+longestTag)], ">")
	tag := opening[strings.LastIndexByte(opening, '<')+1:] + closing
	m.field = attribute(tag, "name")
	if m.field == "" {
		m.field = attribute(tag, "id")
	}
	m.hidden = strings.HasPrefix(tag, "meta") || strings.EqualFold(attribute(tag, "type"), "hidden")
	return m
}

// attribute returns the value of a tag's attribute as it is written, also in a tag that is inside a script's string.
func attribute(tag, name string) string {
	for word := range strings.FieldsSeq(tag) {
		if value, found := strings.CutPrefix(word, name+"="); found {
			return strings.Trim(value, `"'\/`)
		}
	}
	return ""
}

// valueAt reads the value that starts at an offset, up to the first character that no token has.
func (p *page) valueAt(start int) (value string, end int) {
	text := p.text[start:min(len(p.text), start+longestToken)]
	if strings.HasSuffix(p.text[:start], ` value="`) { // in markup a backslash escapes nothing, so it may end a token
		if attribute, _, _ := strings.Cut(text, `"`); strings.HasSuffix(attribute, `\`) && mayBeToken(attribute) {
			return html.UnescapeString(attribute), start + len(attribute)
		}
	}
	n := 0
	for n < len(text) {
		step := tokenCharacter(text[n:])
		if step == 0 {
			break
		}
		n += step
	}
	value = text[:n]
	if strings.Contains(value, `\`) {
		_ = json.Unmarshal([]byte(`"`+value+`"`), &value) // outside JSON, a backslash stays as it is
	}
	return httpmsg.Unescape(html.UnescapeString(value), false), start + n
}

// tokenCharacter returns the length of the character or the escape that starts a text, or 0 if it ends a token.
func tokenCharacter(text string) int {
	switch text[0] {
	case '&':
		end := strings.IndexByte(text[:min(len(text), len("&#x002B;"))], ';') + 1
		if !slices.Contains([]string{"+", "/", "="}, html.UnescapeString(text[:end])) {
			return 0
		}
		return end
	case '\\':
		switch {
		case strings.HasPrefix(text, `\/`), strings.HasPrefix(text, `\\`):
			return 2
		case strings.HasPrefix(text, `\u00`) && !strings.HasPrefix(text, `\u0026`) && !strings.HasPrefix(text, `\u0022`):
			return 2
		}
		return 0
	case '"', '\'', '`', '<', '>', ' ', '\t', '\r', '\n', ';', ',', '(', ')', '{', '}', '[', ']', '#', '?':
		return 0
	}
	return 1
}

// likeness says how much of the text around two mentions is the same. It counts in steps of eight bytes, so that a chance
// match of a neighbour's last character decides nothing.
func (m mention) likeness(other mention) int {
	const longestLead, longestTrail, step = 160, 64, 8
	a, b := m.page.text, other.page.text
	lead, trail := 0, 0
	for lead < min(longestLead, m.start, other.start) && a[m.start-lead-1] == b[other.start-lead-1] {
		lead++
	}
	for trail < min(longestTrail, len(a)-m.end, len(b)-other.end) && a[m.end+trail] == b[other.end+trail] {
		trail++
	}
	return lead/step + trail/step
}
