package vault

import "belay/privacy"

// ForRecord redacts text for a record that stays: as in BALANCED whatever the
// mode, and without what the tripwire would ask about. It never waits for the
// store, so it knows the secrets that the last redactor knew.
func (v *Vault) ForRecord(text string) string {
	r := v.latest.Load()
	if r == nil {
		var err error
		if r, err = privacy.New(privacy.Options{Patterns: v.settings.Patterns}); err != nil {
			return "[withheld]"
		}
	}
	return string(r.In(privacy.Balanced).Text(text).Searchable())
}
