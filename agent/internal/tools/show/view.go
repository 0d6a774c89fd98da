package show

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"belay/agent/internal/tools"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

const (
	// framePages is how many earlier pages show what a site repeats, and frameReach how far back they are looked for.
	framePages = 4
	frameReach = 1000
	// largestFramePage keeps the cost of a view small.
	largestFramePage = 400 << 10
)

// A Viewer makes the reading views of stored exchanges.
type Viewer struct {
	Store *store.Store
	// Visible returns a query for the other exchanges that a view may draw on.
	Visible func(context.Context) (store.Query, error)
}

// View shows the view of a stored exchange.
func (v Viewer) View(id int64, o readable.Options) tools.Output {
	return tools.Output{Exchanges: []int64{id}, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		x, err := Load(ctx, v.Store, id, r)
		if err != nil {
			return privacy.Clean{}, err
		}
		return v.Render(ctx, x, r, o)
	}}
}

// Result shows the view of an exchange to the call that sent it. That call reads its request as it wrote it,
// but gets the offsets that any other would.
func (v Viewer) Result(id int64, call privacy.ModelText) tools.Output {
	return tools.Output{Exchanges: []int64{id}, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		x, err := Load(ctx, v.Store, id, r.ForResultOf(call))
		if err != nil {
			return privacy.Clean{}, err
		}
		if r.ShowsDraft(x.Raw.Draft) {
			x.rawRequest = Redact(httpmsg.Exchange{Target: x.Raw.Target, Draft: x.Raw.Draft}, r).Request
		}
		return v.Render(ctx, x, r, readable.Options{})
	}}
}

// Render returns the view of an exchange that r has redacted.
func (v Viewer) Render(ctx context.Context, x Redacted, r *privacy.Redactor, o readable.Options) (privacy.Clean, error) {
	var failed error // of what the view reads only when it needs it
	in := readable.Exchange{Heading: x.heading(r), URL: x.URL, Request: x.Request, Response: x.Response, Sent: x.Sent()}
	in.RawRequest = x.rawRequest
	in.OtherPages = func() []privacy.Clean {
		pages, err := v.earlierPages(ctx, x.Raw, r)
		failed = cmp.Or(failed, err)
		return pages
	}
	if s := store.Summarize(x.Raw); s.Status == http.StatusSwitchingProtocols || httpmsg.Parse(x.Raw.Request).AsksForWebSocket() {
		messages, err := v.Store.Sockets.Of(ctx, x.Raw.ID)
		if err != nil {
			return privacy.Clean{}, err
		}
		if len(messages) == 0 {
			in.Heading = append(in.Heading,
				privacy.Fixed("belay: no messages are stored with this socket; proxy_ws_history lists those from Burp"))
		}
		for _, m := range messages {
			payload := func() privacy.Clean {
				m.Payload, err = v.Store.Sockets.Payload(ctx, m.ID)
				failed = cmp.Or(failed, err)
				return Payload(m, r)
			}
			in.Messages = append(in.Messages, readable.SocketMessage{Direction: m.Direction, Partial: m.Partial, Payload: payload})
		}
	}
	view := r.HideJoined(readable.View(in, o))
	return view, failed
}

// Sent says how the request came about if a model wrote it, and is nil otherwise.
func (x Redacted) Sent() *readable.Sent {
	if x.Raw.Draft.Text == "" {
		return nil
	}
	return &readable.Sent{Base: x.Raw.Draft.Base}
}

// Payload redacts a WebSocket message.
func Payload(m httpmsg.SocketMessage, r *privacy.Redactor) privacy.Clean {
	_, _, response := r.Exchange(m.AsBody())
	return response.Slice(len(httpmsg.Parse([]byte(response.String())).Head), len(response.String()))
}

// earlierPages returns the redacted responses of the last few pages before x on its origin, each of another endpoint.
// Later traffic does not change them, so neither does it change a view. No page that a model had a part in is among them.
func (v Viewer) earlierPages(ctx context.Context, x httpmsg.Exchange, r *privacy.Redactor) (pages []privacy.Clean, err error) {
	visible, err := v.Visible(ctx)
	if err != nil || x.ID <= 1 {
		return nil, err
	}
	taken := map[string]bool{endpoint.Template(store.Summarize(x).Path): true}
	passed := 0
	for s, err := range v.Store.Exchanges.Summaries(ctx, store.Range{NewestFirst: true, From: x.ID - 1}) {
		if s.Source != httpmsg.FromBelay {
			passed++
		}
		if err != nil || len(pages) == framePages || passed > frameReach || x.ID-s.ID > 5*frameReach {
			return pages, err
		}
		isPage := strings.Contains(s.Type, "html") && s.Status == http.StatusOK && s.Size > 0 && s.Size <= largestFramePage
		if !isPage || s.Target != x.Target || s.Source == httpmsg.FromBelay || visible.Hides(s) || taken[endpoint.Template(s.Path)] {
			continue
		}
		other, err := v.Store.Exchanges.Get(ctx, s.ID)
		if err != nil {
			continue // it was forgotten a moment ago
		}
		taken[endpoint.Template(s.Path)] = true
		pages = append(pages, Redact(other, r).Response)
	}
	return pages, nil
}
