package privacy

import (
	"belay/privacy/internal/known"
	"belay/privacy/internal/scan"
)

// blindAlias stands for any host. A real alias could be compared with another.
const blindAlias = "host-000000000000.local"

// Blind redacts text that a model chose, under mode or the current one,
// whichever is tighter. It confirms no guess: it goes by the rules and by known
// values that nobody could guess, and its stand-ins are all alike. What the
// tripwire would ask about is hidden, and nothing is learned from it.
func (r *Redactor) Blind(text string, mode Mode) Clean {
	tighter := *r
	tighter.mode = min(mode, r.mode)
	p := tighter.newPass()
	p.derived, p.blind, p.search.Hosts = true, true, false
	if !p.rules {
		return Join(p.clean(split([]byte(text)))...)
	}
	p.search.Secrets = known.Unguessable
	c := Join(p.clean(split([]byte(text)))...)
	var parts []Clean
	at := 0
	for span := range scan.Suspects([]byte(c.text)) {
		parts = append(parts, Clean{text: c.text[at:span.Start]}, Clean{text: Marker(Credential, "")})
		at = int(span.End)
	}
	return Join(append(parts, Clean{text: c.text[at:]})...).from(origin{Derived: true})
}
