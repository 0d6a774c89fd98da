package builtin

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// A summary has its media type in lower case, where a secret would no longer be known. These can hold none.
var commonType = regexp.MustCompile(`^(|text/(html|plain|css|xml|csv|javascript)|application/(json|xml|javascript|x-javascript|pdf|octet-stream|problem\+json)|` +
	`image/(png|jpeg|gif|webp|avif|x-icon|svg\+xml)|font/(woff2?|ttf))$`)

// headlines shows a line for each exchange. A result is rendered again later, when some may have been forgotten.
func (e Env) headlines(f found, none privacy.Clean) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		missing, err := e.Store.Exchanges.Missing(ctx, f.rows)
		if err != nil {
			return privacy.Clean{}, err
		}
		return rowsOf(f.rows, f.offset, f.more, none, func(ctx context.Context, r *privacy.Redactor, s store.Summary) (privacy.Clean, error) {
			return e.headline(ctx, s, slices.Contains(missing, s.ID), r)
		}).Render(ctx, r)
	}}
}

// headline is one line about an exchange. Like the lens, it reads the messages only if the request line cannot stand alone.
func (e Env) headline(ctx context.Context, s store.Summary, missing bool, r *privacy.Redactor) (privacy.Clean, error) {
	if missing || !standsAlone(s) || s.Partial.Response || s.Status == 0 || !commonType.MatchString(s.Type) {
		x, err := e.redacted(ctx, s.ID, r)
		return x.headline(r), err
	}
	x := redact(httpmsg.Exchange{ID: s.ID, Target: s.Target, Request: []byte(s.Method + " " + s.Path + " HTTP/1.1\r\n\r\n")}, r)
	return x.followedBy(r.Text(answered(s.Status, s.Type, s.Size))), nil
}

func (x redacted) headline(r *privacy.Redactor) privacy.Clean {
	outcome := " → no response"
	response, size := httpmsg.Parse(x.response.Searchable()), store.Summarize(x.Exchange).Size
	switch {
	case x.Partial.Response && len(x.Response) == 0:
		outcome = " → response missing"
	case x.lacksResponseBody():
		outcome = fmt.Sprintf(" → %d %.60s, body missing", response.Status(), response.MediaType())
	case len(x.Response) > 0:
		outcome = answered(response.Status(), response.MediaType(), size)
	}
	if x.Partial.Any() {
		outcome += " (" + x.Partial.String() + ")"
	}
	if x.Source == httpmsg.FromBelay {
		outcome += " (sent by belay)"
	}
	return x.followedBy(r.Text(outcome))
}

// lacksResponseBody is also true of a response that was cut before its body.
func (x redacted) lacksResponseBody() bool {
	response := httpmsg.Parse(x.Response)
	return x.Partial.Response && len(response.Body) == 0 && response.Get("Content-Length") != "0"
}

func answered(status int, mediaType string, size int) string {
	return fmt.Sprintf(" → %d %.60s %dB", status, mediaType, size)
}

func (x redacted) followedBy(outcome privacy.Clean) privacy.Clean {
	space := privacy.Fixed(" ")
	start := privacy.Join(privacy.Fixed("#"), privacy.Number(x.ID), space, x.method(), space, x.url)
	return privacy.Join(tools.Clip(start, maxLine), outcome)
}
