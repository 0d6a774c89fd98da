package vault

import (
	"context"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// Editable is a captured request in the two forms that a replay edits side by side.
type Editable struct {
	// Masked has real hosts, and a marker for each secret that Restore gives back exactly.
	// Any other secret stays as it is, so Masked is for the tester alone.
	Masked string
	// Shown is the request as a model may see it, or as a model wrote it.
	Shown string
	// Earlier is what the redactor needs to know of the origin of Shown, in order to make a draft of an edit.
	Earlier httpmsg.Draft
}

// Editable returns the request of x.
func (v *Vault) Editable(ctx context.Context, x httpmsg.Exchange) (Editable, error) {
	r, err := v.Redactor(ctx)
	if err != nil {
		return Editable{}, err
	}
	x.Response = nil
	_, shown, _ := r.Exchange(x)
	masked := r.In(privacy.Balanced).SentRequest(x)
	if err := v.RecordStandIns(ctx, privacy.Join(shown, masked)); err != nil {
		return Editable{}, err
	}
	e := Editable{
		Masked: v.maskRestorable(ctx, httpmsg.Parse(x.Request), httpmsg.Parse([]byte(masked.String()))),
		// What the tripwire suspects is blanked out, since as part of a draft it would never meet the tripwire.
		Shown: string(shown.Searchable()),
	}
	switch {
	case x.Draft.Provenance == "":
		e.Earlier.Base = e.Shown
	case r.ShowsDraft(x.Draft):
		e.Shown = x.Draft.Text
		e.Earlier = x.Draft
	default:
		e.Earlier.Provenance = x.Draft.Provenance
	}
	return e, nil
}

// maskRestorable joins a request from its captured and its masked form. It takes each line of the head,
// and the body, from masked as far as that restores to the captured bytes.
func (v *Vault) maskRestorable(ctx context.Context, captured, masked httpmsg.Message) string {
	// before gives the candidate its place in a request, which decides how a secret is encoded.
	restores := func(before, actual, candidate string) bool {
		if candidate == actual {
			return true
		}
		restored, _, err := privacy.Restore(before+candidate, func(handle string, _ privacy.Place) ([]privacy.Sighting, error) {
			return v.lookUp(ctx, handle)
		})
		return err == nil && restored == before+actual
	}
	choose := func(before, actual, candidate string) string {
		if restores(before, actual, candidate) {
			return candidate
		}
		if mixed := maskByField(before, actual, candidate, restores); restores(before, actual, mixed) {
			return mixed
		}
		return actual
	}
	const anyLine = "GET / HTTP/1.1\r\n"
	lines, candidates := strings.SplitAfter(string(captured.Head), "\n"), strings.SplitAfter(string(masked.Head), "\n")
	if len(lines) == len(candidates) {
		before := ""
		for i := range lines {
			lines[i] = choose(before, lines[i], candidates[i])
			before = anyLine
		}
	}
	anyHead := anyLine + "Content-Type: " + captured.MediaType() + "\r\n\r\n"
	return strings.Join(lines, "") + choose(anyHead, string(captured.Body), string(masked.Body))
}

// maskByField takes from candidate each cookie or parameter that restores. Otherwise one value with no handle, such as
// a probe in a cookie, would lay bare the secrets beside it.
func maskByField(before, actual, candidate string, restores func(before, actual, candidate string) bool) string {
	const longest = 64 << 10 // each field is restored behind all those before it
	if len(actual) > longest {
		return actual
	}
	for _, separator := range []string{";", "&", ","} {
		fields, candidates := strings.SplitAfter(actual, separator), strings.SplitAfter(candidate, separator)
		if len(fields) < 2 {
			continue
		}
		// A field is found by its name, as a probe may hold the separator too.
		byName := map[string]string{}
		for _, c := range candidates {
			byName[nameOfField(c)] = c
		}
		start, anyMasked := 0, false
		for i, field := range fields {
			if c, found := byName[nameOfField(field)]; found && c != field && restores(before+actual[:start], field, c) {
				fields[i], anyMasked = c, true
			}
			start += len(field)
		}
		if anyMasked {
			return strings.Join(fields, "")
		}
	}
	return actual
}

// nameOfField returns what stands before the value in a=b or "a":"b".
func nameOfField(field string) string {
	name, _, _ := strings.Cut(field, `":`)
	name, _, _ = strings.Cut(name, "=")
	return name
}
