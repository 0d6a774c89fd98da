package privacy

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// The legend tells a model what the stand-ins in a text stand for, without revealing the values.

// SecretLegend returns the legend's line for one secret that is hidden in text, given its sightings, oldest first.
func (r *Redactor) SecretLegend(handle string, seen []Sighting, text Clean) Clean {
	first := seen[0]
	line := Clean{text: handle + ": "}
	switch {
	case slices.ContainsFunc(seen, func(s Sighting) bool { return s.Kind == Custom }):
		return Join(line, Fixed("a value that the tester hid\n"))
	case slices.ContainsFunc(seen, isPassword):
		return Join(line, Fixed("a password\n"))
	}
	facts := "a token"
	named := slices.IndexFunc(seen, func(s Sighting) bool { return s.Kind.IsNamedSecret() }) // a later place may say what it is
	switch seen[max(0, named)].Kind {
	case Cookie:
		facts = "a cookie"
	case JWT:
		facts = "a JWT"
	case Key:
		facts = "a key"
	case Opaque:
		facts = "a random value of unknown purpose"
	}
	if first.Exchange != 0 {
		facts += fmt.Sprintf(", first seen in #%d", first.Exchange)
	}
	line = Join(line, Clean{text: facts})
	if mayShowName(first, text) {
		line = Join(line, Fixed(" as "), safeName(r, first.Name))
	}
	return Join(line, describeFormat(r, first), Fixed("\n"))
}

// mayShowName reports whether the legend of text may name the field of a sighting. The name is whatever stood
// before the value, which can be a piece of another secret that no rule would recognise by itself. So it must
// stand in the text already, or be a cookie's name, which is never hidden.
func mayShowName(s Sighting, text Clean) bool {
	isElement := s.Kind == Opaque && strings.HasSuffix(s.Place.Lead, ">") // such as td, which says nothing
	if s.Name == "" || isElement || detect.Flags(s.Flags)&detect.Copy != 0 {
		return false
	}
	return s.Kind == Cookie && s.Place.Part == inCookie && s.Place.Lead == s.Name+"=" || strings.Contains(text.text, s.Name)
}

func isPassword(s Sighting) bool {
	_, isLogin := detect.BasicPassword([]byte(s.Spelling))
	return s.Kind == Password || isLogin
}

// safeName returns a name from traffic if it is one short word with nothing to hide, and otherwise a placeholder.
func safeName(r *Redactor, s string) Clean {
	const longest = 40
	clean := r.Text(s)
	if clean.text != s || len(clean.marks) > 0 || len(s) > longest || !word.Only([]byte(s), word.Name|word.Subscript) {
		return Fixed("(a name)")
	}
	return clean
}

// describeFormat returns a JWT's algorithm and claim names, or any other secret's length and alphabet.
func describeFormat(r *Redactor, s Sighting) Clean {
	v := decode.Unescape([]byte(s.Spelling))
	if parts := strings.Split(string(v), "."); len(parts) >= 3 {
		if header := decodeObject(parts[0]); header["alg"] != nil {
			facts := Join(Fixed("; JWT with alg "), safeName(r, fmt.Sprint(header["alg"])), Fixed(", claims"))
			claims := slices.Sorted(maps.Keys(decodeObject(parts[1])))
			for _, claim := range claims[:min(len(claims), 20)] {
				facts = Join(facts, Fixed(" "), safeName(r, claim))
			}
			return facts
		}
	}
	return Clean{text: fmt.Sprintf("; %d characters, %s", len(v), alphabetOf(v))}
}

func decodeObject(part string) (object map[string]any) {
	raw, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(part, "="))
	_ = json.Unmarshal(raw, &object) // anything but an object has no names to list
	return object
}

func alphabetOf(v []byte) string {
	unpadded := []byte(strings.TrimRight(string(v), "="))
	switch {
	case word.Only(v, word.Digit):
		return "digits"
	case word.HexOrUUID(v) && len(v) == 36 && v[8] == '-':
		return "a UUID"
	case word.HexOrUUID(v) && word.Only(v, word.Alnum):
		return "hex"
	case word.Only(v, word.Letter):
		return "letters"
	case word.Only(v, word.Alnum):
		return "letters and digits"
	case word.Only(unpadded, word.Alnum|word.Slash):
		return "base64"
	case word.Only(unpadded, word.Alnum|word.Dash):
		return "letters, digits, - and _"
	}
	return "with punctuation"
}

// SiteLegend returns the legend's lines that say which hosts share a site. It covers the
// sites of the fresh hosts, which the model meets for the first time.
func (r *Redactor) SiteLegend(fresh, earlier []string) Clean {
	bySite := map[string][]string{}
	for i, host := range slices.Concat(fresh, earlier) {
		if site := known.Site(host); i < len(fresh) || bySite[site] != nil {
			bySite[site] = append(bySite[site], r.keys.Handle(Sighting{Kind: Host, Spelling: host}))
		}
	}
	var lines []string
	for _, aliases := range bySite {
		if len(aliases) > 1 {
			slices.Sort(aliases)
			lines = append(lines, "One site: "+strings.Join(aliases, ", ")+"\n")
		}
	}
	slices.Sort(lines) // by alias, since the order of the names would reveal something about them
	return Clean{text: strings.Join(lines, "")}
}
