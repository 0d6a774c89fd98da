package privacy

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy/internal/detect"
)

// standInPattern matches markers and aliases as models write them: in any case, escaped, or without brackets.
var standInPattern = func() *regexp.Regexp {
	// sign matches a punctuation mark, plain or under any escape.
	sign := func(c byte) string {
		return fmt.Sprintf(`(?:\\*\x%02x|%%(?:25)*%02[1]x|\\+u00%02[1]x|&#x%02[1]x;|&#%[1]d;)`, c)
	}
	name := `(?:stripped|(?:jwt(?:\\*_|%5f))?redacted)`
	personal := strings.ReplaceAll(personalMarkers, "_", `\\*_`)
	return regexp.MustCompile(`(?i)(host-[0-9a-f]{12})` + sign('.') + `local` +
		`|` + sign('[') + name + `(?:` + sign(':') + `(?:[ +]|%20)?([a-z0-9]*))?` + sign(']') +
		`|` + name + sign(':') + `([a-z2-7]{10})\b` +
		// Forms have fields such as user[email], so a marker of personal data needs a handle or its capitals.
		`|` + sign('[') + `(?:` + personal + `)` + sign(':') + `(?:[ +]|%20)?([a-z2-7]{10})` + sign(']') +
		`|` + sign('[') + `(?-i:` + personal + `)` + sign(':') + `([a-z0-9]*)` + sign(']') +
		`|\b(?-i:` + personal + `)` + sign(':') + `((?-i:[a-z2-7]{10}))\b`)
}()

var (
	errNoHandle = errors.New("a marker without a handle stands for nothing, and is never sent as text; " +
		"use one that has a handle, or leave it out")
	errDamagedStandIn = errors.New("a marker or an alias is damaged or encoded, and is never sent as text; " +
		"write it as it was shown, and belay will encode the value")
)

// partialStandIn matches enough of a marker or an alias to recognise a damaged one. A marker of personal data with no
// handle counts only as a whole value, since templates have placeholders such as [NAME].
var partialStandIn = lazyregexp.New(`(?i:\[(stripped|(jwt_)?redacted)[:\]]|host-[0-9a-f]{8,}\.local)|` +
	`\[(` + personalMarkers + `):|(="?|": ?")\[(` + personalMarkers + `)\](["&\s]|$)`)

// A LookUp returns the sightings of the secret that has a handle, or of the host
// that has an alias, oldest first. It returns an error if the value may not go to that place.
type LookUp func(handle string, at Place) ([]Sighting, error)

// Restore puts the real values into a request that a model wrote, each encoded
// for its place. It also returns the request to show: with real hosts, but with
// markers for secrets. The caller must correct Content-Length.
func Restore(request string, lookUp LookUp) (restored, shown string, err error) {
	m := httpmsg.Parse([]byte(request))
	inHead, inBody := findStandIns(m.Head), findStandIns(m.Body)
	if holdsStandIn(without(m.Head, inHead) + without(m.Body, inBody)) {
		return "", "", errDamagedStandIn
	}
	r := restorer{lookUp: lookUp}
	err = r.restore(&piece{text: m.Head, form: detect.HTTPHead}, inHead)
	if err == nil {
		err = r.restore(&piece{text: m.Body, body: true, mediaType: m.MediaType()}, inBody)
	}
	if err != nil {
		return "", "", err
	}
	return string(r.restored), string(r.shown), nil
}

// findStandIns returns the matches of standInPattern, with their groups. The pattern is slow, and no match spans lines,
// so it runs only on the lines that have one of its words.
func findStandIns(text []byte) (matches [][]int) {
	words := strings.Split("stripped|redacted|host-|"+strings.ToLower(strings.ReplaceAll(personalMarkers, "_", "|")), "|")
	at := 0
	for line := range bytes.Lines(text) {
		folded := strings.ToLower(strings.ToUpper(string(line))) // as the pattern folds, ſ too
		if slices.ContainsFunc(words, func(word string) bool { return len(word) > len("id") && strings.Contains(folded, word) }) {
			for _, match := range standInPattern.FindAllSubmatchIndex(line, -1) {
				matches = append(matches, shifted(match, at))
			}
		}
		at += len(line)
	}
	return matches
}

func shifted(match []int, by int) []int {
	for i, offset := range match {
		if offset >= 0 {
			match[i] += by
		}
	}
	return match
}

// without returns a text with a space in the place of each match.
func without(text []byte, matches [][]int) string {
	var rest strings.Builder
	at := 0
	for _, match := range matches {
		rest.Write(text[at:match[0]])
		rest.WriteByte(' ')
		at = match[1]
	}
	rest.Write(text[at:])
	return rest.String()
}

// holdsStandIn reports whether text holds a stand-in or part of one, in any encoding.
func holdsStandIn(text string) bool {
	p := newPass(&Redactor{mode: Off, patterns: []*regexp.Regexp{partialStandIn()}})
	p.inStandIns = true
	return p.clean([]piece{{text: []byte(text)}})[0].text != text
}

// A restorer builds both results of Restore.
type restorer struct {
	lookUp          LookUp
	restored, shown []byte
}

func (r *restorer) copy(text []byte) {
	r.restored = append(r.restored, text...)
	r.shown = append(r.shown, text...)
}

func (r *restorer) restore(p *piece, standIns [][]int) error {
	text, at, base := p.text, 0, len(r.restored)
	for _, m := range standIns {
		handle := handleIn(text, m)
		if handle == "" {
			return errNoHandle
		}
		r.copy(text[at:m[0]])
		// A sighting's lead comes from captured text, so the lead to compare with it must come from restored text.
		place := p.placeAt(m[0])
		place.Lead = leadOf(r.restored[base:])
		seen, err := r.lookUp(handle, place)
		if err != nil {
			return err
		}
		at = m[1]
		if seen[0].Kind == Host {
			r.copy([]byte(seen[0].Value()))
			continue
		}
		r.shown = append(r.shown, Marker(seen[0].Kind, handle)...)
		if number, bare := asNumber(seen, place); bare && at < len(text) && text[at] == '"' {
			r.restored = append(r.restored[:len(r.restored)-1], number...) // without the quotes
			r.shown = append(r.shown, '"')
			at++
			continue
		}
		spelling, err := spell(seen, place)
		if err != nil {
			return err
		}
		r.restored = append(r.restored, spelling...)
	}
	r.copy(text[at:])
	return nil
}

// handleIn returns the alias or the handle in a match of standInPattern, or "" if it has none.
func handleIn(text []byte, match []int) string {
	if match[2] >= 0 {
		return strings.ToLower(string(text[match[2]:match[3]])) + ".local"
	}
	for group := 4; group < len(match); group += 2 {
		if match[group] >= 0 {
			return strings.ToLower(string(text[match[group]:match[group+1]]))
		}
	}
	return ""
}
