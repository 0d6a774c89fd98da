package model

import (
	"context"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// AddRemark puts belay's own word at the end of the newest message, which is a result that no request has had yet.
// A message of its own would pass for the tester's, and start another turn.
func (h *History) AddRemark(text string) {
	remarked := *h.parts[len(h.parts)-1] // other branches may share the part
	render := remarked.render
	remarked.redaction = redaction{}
	remarked.render = func(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
		message, err := render(ctx, r)
		message.Text = privacy.Join(message.Text, privacy.Fixed("\n\nbelay: "), r.Text(text))
		return message, err
	}
	h.parts[len(h.parts)-1] = &remarked
}
