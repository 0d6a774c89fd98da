package vault

import (
	"context"
	"maps"
	"slices"

	"belay/privacy"
)

// maxLegend is the most secrets that one legend explains. It keeps a page of tokens from doubling in size.
const maxLegend = 24

// Explained holds the handles and aliases that legends have explained in a chat. An alias maps to its host, and a handle to "".
type Explained map[string]string

// RelevantTo returns as much of e as the legend of text depends on: the stand-ins
// in text, and every host if text has a new one, which may share their site.
func (e Explained) RelevantTo(text privacy.Clean) Explained {
	relevant := Explained{}
	newHosts := false
	for _, hidden := range text.Hidden() {
		if host, was := e[hidden.Handle]; was {
			relevant[hidden.Handle] = host
		} else if hidden.Kind == privacy.Host {
			newHosts = true
		}
	}
	if newHosts {
		for standIn, host := range e {
			if host != "" {
				relevant[standIn] = host
			}
		}
	}
	return relevant
}

// Legend returns what a model may know of the stand-ins in text, apart from those in earlier.
// It also returns the stand-ins that it explains.
func (v *Vault) Legend(
	ctx context.Context, r *privacy.Redactor, text privacy.Clean, earlier Explained,
) (privacy.Clean, Explained, error) {
	var lines []privacy.Clean
	fresh := Explained{}
	newHosts := false
	for _, hidden := range text.Hidden() {
		_, was := earlier[hidden.Handle]
		if _, now := fresh[hidden.Handle]; was || now || hidden.Handle == "" || hidden.Kind.IsPersonal() { // its marker says all
			continue
		}
		if hidden.Kind == privacy.Host {
			fresh[hidden.Handle] = hidden.Value()
			newHosts = true
		} else if len(lines) < maxLegend {
			seen, err := v.store.Sightings.Of(ctx, hidden.Handle)
			if err != nil {
				return privacy.Clean{}, nil, err
			}
			fresh[hidden.Handle] = ""
			lines = append(lines, r.SecretLegend(hidden.Handle, append(seen, hidden.Sighting), text))
		}
	}
	if newHosts {
		lines = append(lines, r.SiteLegend(hostsIn(fresh), hostsIn(earlier)))
	}
	if legend := privacy.Join(lines...); legend.String() != "" {
		return privacy.Join(privacy.Fixed("<legend>\n"), legend, privacy.Fixed("</legend>\n")), fresh, nil
	}
	return privacy.Clean{}, fresh, nil
}

func hostsIn(standIns Explained) []string {
	return slices.DeleteFunc(slices.Collect(maps.Values(standIns)), func(host string) bool { return host == "" })
}

// RecordStandIns records the stand-ins in a text that is leaving, so that they can be restored and revealed.
func (v *Vault) RecordStandIns(ctx context.Context, text privacy.Clean) error {
	var seen []privacy.Sighting
	for _, hidden := range text.Hidden() {
		if hidden.Handle == "" {
			continue
		}
		seen = append(seen, hidden.Sighting)
		if hidden.Kind == privacy.Host {
			v.addAlias(hidden.Handle, hidden.Value())
		}
	}
	return v.store.Sightings.Add(ctx, seen)
}

// RecallAliases has Reveal know the aliases in a text that an earlier process has sent, if the store knows them.
func (v *Vault) RecallAliases(ctx context.Context, text string) error {
	for _, unknown := range v.unknownAliases(text) {
		seen, err := v.store.Sightings.Of(ctx, unknown)
		if err != nil {
			return err
		}
		if len(seen) > 0 {
			v.addAlias(unknown, seen[0].Value())
		}
	}
	return nil
}
