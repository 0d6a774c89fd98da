package requests

import (
	"context"
	"crypto/sha256"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/phrase"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxBatch      = 200
	maxBatchBytes = 16 << 20
	maxLabel      = 24
)

// remarkOnPace puts the rate of sending on the card of a batch.
func (f Family) remarkOnPace(call *gate.Call) {
	if len(call.Requests) > 1 {
		call.Remark(phrase.Pace(len(call.Requests), f.Sender.Rate()))
	}
}

// sendBatch sends a call's requests, and shows a row for each that was sent, however the sending ends.
func (f Family) sendBatch(ctx context.Context, run tools.Invocation) (tools.Output, error) {
	done, stop := f.Sender.SendAll(ctx, run.Permit, run.Emit)
	if len(done) == 0 {
		return tools.Output{}, stop
	}
	return batchTable(f.Store, done, len(run.Requests), stop, run.ModelText), nil
}

// batchTable has a row for each request. It compares the bodies as the model would see them.
func batchTable(st *store.Store, done []send.Sent, planned int, stop error, call privacy.ModelText) tools.Output {
	return tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		parts := []privacy.Clean{privacy.Format("Sent %s of %s", privacy.Number(len(done)), privacy.Number(planned))}
		if stop != nil {
			parts = append(parts, privacy.Fixed("; "), r.QuotingArguments(stop.Error(), call))
		}
		if departures := send.DescribeDepartures(done); departures != "" {
			parts = append(parts, privacy.Fixed("; "), r.Text(departures))
		}
		parts = append(parts, privacy.Fixed(". exchange_get reads one, and exchange_diff compares two.\n"),
			privacy.Fixed("id status bytes ms value | body\n"))
		bodies := bodyColumn{firstWith: map[[32]byte]int64{}, room: tools.MaxResult / 4}
		for _, sent := range done {
			x, err := show.Load(ctx, st, sent.ID, r)
			if err != nil {
				return privacy.Clean{}, err
			}
			s := store.Summarize(x.Raw)
			label := r.FromArguments(sent.Label, call).Slice(0, maxLabel)
			parts = append(parts, privacy.Format("#%s %s %s %s %s%s\n", privacy.Number(s.ID), privacy.Number(s.Status),
				privacy.Number(s.Size), privacy.Number(sent.Took.Milliseconds()), label, bodies.cell(x)))
		}
		return privacy.Join(parts...), nil
	}}
}

// A bodyColumn shows the gist of each body that no earlier row had, while there is room.
type bodyColumn struct {
	firstWith map[[32]byte]int64 // the first exchange with each body, by the body's hash
	room      int
}

func (b *bodyColumn) cell(x show.Redacted) privacy.Clean {
	m := httpmsg.Parse(x.Response.Searchable())
	key := sha256.Sum256(m.Body)
	id, seen := b.firstWith[key]
	switch {
	case len(x.Raw.Response) == 0:
		return privacy.Fixed(" | no response")
	case len(m.Body) == 0:
		return privacy.Clean{}
	case seen:
		return privacy.Format(" | as #%s", privacy.Number(id))
	}
	b.firstWith[key] = x.Raw.ID
	gist := readable.Gist(readable.Exchange{Request: x.Request, Response: x.Response, Sent: x.Sent()})
	b.room -= len(gist.String())
	if b.room < 0 {
		return privacy.Fixed(" | new")
	}
	return privacy.Format(" | %s", gist)
}
