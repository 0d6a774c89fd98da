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
	// Any other stays as it is, so Masked is for the tester alone.
	Masked string
	// Shown is as a model may see it, or as a model wrote it. An edit of it is stamped with Earlier.
	Shown   string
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
	masked := r.In(privacy.Balanced).AsSent(x)
	if err := v.Note(ctx, privacy.Join(shown, masked)); err != nil {
		return Editable{}, err
	}
	// A suspect is blanked out: as part of a draft, it would never meet the tripwire.
	e := Editable{Masked: v.exactly(ctx, httpmsg.Parse(x.Request), httpmsg.Parse([]byte(masked.String()))), Shown: string(shown.Searchable())}
	switch {
	case x.Draft.Stamp == "":
		e.Earlier.Base = e.Shown
	case r.ShowsDraft(x.Draft):
		e.Shown, e.Earlier = x.Draft.Text, x.Draft
	default:
		e.Earlier.Stamp = x.Draft.Stamp
	}
	return e, nil
}

// exactly takes each line of the head, and the body, from masked if it restores to the captured one.
func (v *Vault) exactly(ctx context.Context, captured, masked httpmsg.Message) string {
	choose := func(before, actual, candidate string) string {
		if candidate == actual {
			return actual
		}
		restored, _, err := privacy.Restore(before+candidate, func(handle string, _ privacy.Place) ([]privacy.Sighting, error) {
			return v.lookUp(ctx, handle)
		})
		if err != nil || restored != before+actual {
			return actual
		}
		return candidate
	}
	const anyLine = "GET / HTTP/1.1\r\n"
	lines, candidates := strings.SplitAfter(string(captured.Head), "\n"), strings.SplitAfter(string(masked.Head), "\n")
	for i, before := 0, ""; i < len(lines) && len(lines) == len(candidates); i, before = i+1, anyLine {
		lines[i] = choose(before, lines[i], candidates[i])
	}
	return strings.Join(lines, "") + choose(anyLine+"Content-Type: "+captured.MediaType()+"\r\n\r\n", string(captured.Body), string(masked.Body))
}
