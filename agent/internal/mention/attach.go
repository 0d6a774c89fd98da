package mention

import (
	"cmp"
	"context"
	"errors"

	"belay/agent/events"
	"belay/agent/internal/model"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

// Exchange shows the view of an exchange that the tester attached. Their choice overrides the scope, but only for that exchange.
func (m *Mentions) Exchange(id int64) tools.Output { return m.View(id, readable.Arguments{}) }

// View is Exchange for a part of the view, or for raw bytes.
func (m *Mentions) View(id int64, a readable.Arguments) tools.Output {
	if a.Raw {
		return show.Slice(m.Store, id, a.Offset, cmp.Or(a.Size, show.DefaultSlice))
	}
	return show.Viewer{Store: m.Store, Visible: m.inScope}.View(id, a.Options)
}

func (m *Mentions) inScope(ctx context.Context) (store.Query, error) {
	rules, err := m.Scope(ctx)
	return store.Query{Scope: rules, HideOutOfScope: true}, err
}

// Message returns the tester's message, with the findings that it mentions and the exchanges in attach.
func (m *Mentions) Message(text string, attach []int64) model.Question {
	q := model.Question{Text: text}
	for _, id := range Findings(text) {
		shown := tools.Output{Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
			return m.finding(ctx, id, r)
		}}
		q.Attached = append(q.Attached, model.Exhibit{Tag: privacy.Fixed("finding"), Output: shown})
	}
	for _, id := range attach {
		q.Attached = append(q.Attached, model.Exhibit{Tag: privacy.Fixed("exchange"), Output: m.Exchange(id)})
	}
	return q
}

func (m *Mentions) finding(ctx context.Context, id int64, r *privacy.Redactor) (privacy.Clean, error) {
	f, err := m.Store.Findings.Get(ctx, id)
	if errors.Is(err, store.ErrNoFinding) {
		return privacy.Fixed("[it has been forgotten]\n"), nil
	}
	if err != nil {
		return privacy.Clean{}, err
	}
	return show.Finding(m.Vault, f).Render(ctx, r)
}

// Announce tells the tester of each exchange that goes with their message.
func (m *Mentions) Announce(ctx context.Context, ids []int64, emit func(events.Event)) error {
	r, err := m.Vault.Redactor(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		x, err := m.Store.Exchanges.Get(ctx, id)
		if err != nil {
			return err
		}
		shown, err := m.Exchange(id).Render(ctx, r)
		if err != nil {
			return err
		}
		s := store.Summarize(x)
		emit(events.Attached{
			ID: id, Method: s.Method, URL: s.URL(), Status: s.Status, Size: len(shown.String()), Secrets: countSecrets(shown),
		})
	}
	return nil
}

func countSecrets(text privacy.Clean) int {
	secrets := map[string]bool{}
	for _, hidden := range text.Hidden() {
		if hidden.Kind != privacy.Host && !hidden.Kind.IsPersonal() {
			secrets[hidden.StandIn] = true
		}
	}
	return len(secrets)
}
