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

// Explain returns a line of the legend: what the model may know of a secret
// in text, given its sightings, oldest first.
func (r *Redactor) Explain(handle string, seen []Sighting, text Clean) Clean {
	first := seen[0]
	line := Clean{text: handle + ": "}
	switch {
	case slices.ContainsFunc(seen, func(s Sighting) bool { return s.Kind == Custom }):
		return Join(line, Fixed("a value that the tester hid\n"))
	case slices.ContainsFunc(seen, Sighting.isPassword):
		return Join(line, Fixed("a password\n"))
	}
	facts := map[Kind]string{Cookie: "a cookie", JWT: "a JWT", Key: "a key"}[first.Kind]
	if facts == "" {
		facts = "a token"
	}
	if first.Exchange != 0 {
		facts += fmt.Sprintf(", first seen in #%d", first.Exchange)
	}
	// Names come from traffic, so each is redacted by itself.
	line = Join(line, Clean{text: facts})
	if first.nameMayGoWith(text) {
		line = Join(line, Fixed(" as "), r.name(first.Name))
	}
	return Join(line, r.looks(first), Fixed("\n"))
}

// nameMayGoWith is strict because a name is whatever stood before the value, which can be
// a piece of another secret that no rule would know by itself. A cookie's name is never hidden.
func (s Sighting) nameMayGoWith(text Clean) bool {
	if s.Name == "" || detect.Flags(s.Flags)&detect.Copy != 0 {
		return false
	}
	return s.Kind == Cookie && s.Place.Part == inCookie && s.Place.Lead == s.Name+"=" || strings.Contains(text.text, s.Name)
}

func (s Sighting) isPassword() bool {
	_, isLogin := detect.BasicPassword([]byte(s.Spelling))
	return s.Kind == Password || isLogin
}

// name returns a name from traffic as one harmless word.
func (r *Redactor) name(s string) Clean {
	const longest = 40
	clean := r.Text(s)
	if clean.text != s || len(clean.marks) > 0 || len(s) > longest || !word.Only([]byte(s), word.Name|word.Subscript) {
		return Fixed("(a name)")
	}
	return clean
}

func (r *Redactor) looks(s Sighting) Clean {
	v := decode.Unescape([]byte(s.Spelling))
	if parts := strings.Split(string(v), "."); len(parts) >= 3 {
		if header := decodeObject(parts[0]); header["alg"] != nil {
			facts := Join(Fixed("; JWT with alg "), r.name(fmt.Sprint(header["alg"])), Fixed(", claims"))
			claims := slices.Sorted(maps.Keys(decodeObject(parts[1])))
			for _, claim := range claims[:min(len(claims), 20)] {
				facts = Join(facts, Fixed(" "), r.name(claim))
			}
			return facts
		}
	}
	return Clean{text: fmt.Sprintf("; %d characters, %s", len(v), alphabetOf(v))}
}

func decodeObject(part string) (object map[string]any) {
	raw, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(part, "="))
	_ = json.Unmarshal(raw, &object) // what is no object has no names to tell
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

// Sites returns the lines of the legend that say which hosts share a site with a fresh one.
func (r *Redactor) Sites(fresh, earlier []string) Clean {
	bySite := map[string][]string{}
	for i, host := range slices.Concat(fresh, earlier) {
		if site := known.Site(host); i < len(fresh) || bySite[site] != nil {
			bySite[site] = append(bySite[site], r.keys.Handle(Sighting{Kind: Host, Spelling: host}))
		}
	}
	var lines []string
	for _, aliases := range bySite {
		if slices.Sort(aliases); len(aliases) > 1 {
			lines = append(lines, "One site: "+strings.Join(aliases, ", ")+"\n")
		}
	}
	slices.Sort(lines) // by alias, since the order of the names would say something of them
	return Clean{text: strings.Join(lines, "")}
}
