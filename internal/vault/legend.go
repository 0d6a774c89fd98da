package vault

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"belay/privacy"
)

// maxLegend keeps a page of tokens from doubling in size.
const maxLegend = 24

// Told is the handles and aliases that a chat has had explained, with each alias's host.
type Told map[string]string

// Legend returns what the model may know of the stand-ins in text that it has not been told yet, and those.
func (v *Vault) Legend(ctx context.Context, r *privacy.Redactor, text privacy.Clean, told Told) (privacy.Clean, Told, error) {
	var lines []privacy.Clean
	fresh, newHosts := Told{}, false
	for _, hidden := range text.Hidden() {
		_, was := told[hidden.Handle]
		if _, now := fresh[hidden.Handle]; was || now || hidden.Handle == "" {
			continue
		}
		if hidden.Kind == privacy.Host {
			fresh[hidden.Handle], newHosts = hidden.Value(), true
		} else if len(lines) < maxLegend {
			seen, err := v.store.Sightings.Of(ctx, hidden.Handle)
			if err != nil {
				return privacy.Clean{}, nil, err
			}
			fresh[hidden.Handle], lines = "", append(lines, r.Explain(hidden.Handle, append(seen, hidden.Sighting), text))
		}
	}
	if newHosts {
		lines = append(lines, r.Sites(hostsIn(fresh), hostsIn(told)))
	}
	if legend := privacy.Join(lines...); legend.String() != "" {
		return privacy.Join(privacy.Fixed("<legend>\n"), legend, privacy.Fixed("</legend>\n")), fresh, nil
	}
	return privacy.Clean{}, fresh, nil
}

func hostsIn(told Told) []string {
	return slices.DeleteFunc(slices.Collect(maps.Values(told)), func(host string) bool { return host == "" })
}

// Note records the stand-ins in a text that is leaving, so that they can be restored and shown.
func (v *Vault) Note(ctx context.Context, text privacy.Clean) error {
	var seen []privacy.Sighting
	v.mu.Lock()
	for _, hidden := range text.Hidden() {
		if hidden.Handle == "" {
			continue
		}
		if seen = append(seen, hidden.Sighting); hidden.Kind == privacy.Host {
			v.hosts[hidden.Handle] = hidden.Value()
		}
	}
	v.mu.Unlock()
	return v.store.Sightings.Add(ctx, seen)
}

var (
	alias = regexp.MustCompile(`(?i)host-[0-9a-f]{12}\.local`)
	// aliasStart matches the end of a text that more could make an alias of.
	aliasStart = regexp.MustCompile(`(?i)(h|ho|hos|host|host-[0-9a-f]{0,12}|host-[0-9a-f]{12}\.(l|lo|loc|loca)?)$`)
)

// Reveal puts the real hosts back into text for the tester's screen.
func (v *Vault) Reveal(text string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.hosts) == 0 {
		return text
	}
	return alias.ReplaceAllStringFunc(text, func(found string) string {
		if host, known := v.hosts[strings.ToLower(found)]; known {
			return host
		}
		return found
	})
}

// RevealStart is Reveal for a text that goes on. It holds back what may be half an alias.
func (v *Vault) RevealStart(text string) (shown, held string) {
	const longest = len("host-0123456789ab.loca")
	v.mu.Lock()
	none := len(v.hosts) == 0
	v.mu.Unlock()
	if !none {
		held = aliasStart.FindString(text[max(0, len(text)-longest):])
	}
	return v.Reveal(text[:len(text)-len(held)]), held
}
