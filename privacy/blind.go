package privacy

import "belay/privacy/internal/detect"

// blindAlias stands for any host. A real alias could be compared with another.
const blindAlias = "host-000000000000.local"

// Blind is Decoded under mode or the current one, whichever is tighter, with stand-ins that are
// all alike, those of hosts too. What the tripwire would ask about is hidden, and nothing is learned from it.
func (r *Redactor) Blind(text string, mode Mode, input Input) Clean {
	o := r.decodedFrom(input)
	if !o.Derived { // it may hold real values
		return r.passFor(o).cleanText(text)
	}
	o.Blind, o.RealHosts = true, o.Treatment == asTraffic
	p := r.In(min(mode, r.mode)).passFor(o)
	c := Join(p.clean(split([]byte(text)))...)
	if !p.rules {
		return c
	}
	var parts []Clean
	at := 0
	for span := range detect.Suspects([]byte(c.text)) {
		parts = append(parts, Clean{text: c.text[at:span.Start]}, Clean{text: Marker(Credential, "")})
		at = int(span.End)
	}
	return Join(append(parts, Clean{text: c.text[at:]})...).from(o)
}
