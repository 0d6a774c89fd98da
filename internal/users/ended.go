package users

import (
	"context"

	"belay/internal/store"
)

// decideEnded is the kind of decision which says that the session of the one exchange in Subject was dead by then.
const decideEnded = "ended"

// NoteEnded says that the session which made an exchange was dead by then. Some applications refuse a dead session with a 403
// or with an ordinary page, which shows only beside their answer to a request with no login.
func (d *Directory) NoteEnded(ctx context.Context, exchange int64) error {
	return d.store.Users.Decide(ctx, store.UserDecision{Kind: decideEnded, Subject: []int64{exchange}})
}

// markEnded applies what NoteEnded has said to a roster's copies of the sessions.
func markEnded(sessions []*session, makers []sessionNumber, decisions []store.UserDecision) {
	for _, d := range decisions {
		if d.Kind != decideEnded || d.Subject[0] >= int64(len(makers)) || makers[d.Subject[0]] == 0 {
			continue
		}
		health := &sessions[makers[d.Subject[0]]-1].Health
		health.Refused = max(health.Refused, d.Subject[0])
	}
}
