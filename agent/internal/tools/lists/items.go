package lists

import (
	"context"
	"fmt"
	"iter"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

func listItemsOf[T any](all iter.Seq2[T, error], convert func(T) (listItem, error)) iter.Seq2[listItem, error] {
	return func(yield func(listItem, error) bool) {
		for one, err := range all {
			var item listItem
			if err == nil {
				item, err = convert(one)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func (f Family) socketItems(ctx context.Context) iter.Seq2[listItem, error] {
	var handshake store.Summary // the last message's, which most messages share
	return listItemsOf(f.Store.Sockets.All(ctx), func(m httpmsg.SocketMessage) (listItem, error) {
		head := fmt.Sprintf("message %d %s", m.ID, m.Direction)
		if m.Exchange == 0 {
			handshake = store.Summary{}
		} else {
			head += fmt.Sprint(" on #", m.Exchange)
		}
		if m.Exchange != handshake.ID {
			x, err := f.Store.Exchanges.Get(ctx, m.Exchange)
			if err != nil {
				return listItem{}, err
			}
			handshake = store.Summarize(x)
		}
		if m.Partial {
			head += " (partial message)"
		}
		return listItem{id: m.ID, origin: handshake, render: func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			payload := show.Payload(m, r)
			return privacy.Join(r.Text(head), testersNote(m.Note, r), privacy.Fixed("\n  "), payload), payload
		}}, nil
	})
}

func testersNote(note string, r *privacy.Redactor) privacy.Clean {
	if note == "" {
		return privacy.Clean{}
	}
	return privacy.Join(privacy.Fixed("; note: "), r.Text(note))
}

func (f Family) issueItems(ctx context.Context) iter.Seq2[listItem, error] {
	return listItemsOf(f.Store.Issues.All(ctx), func(issue httpmsg.Issue) (listItem, error) {
		provenance, err := f.Store.Issues.FiledProvenance(ctx, issue)
		origin := store.Summary{Target: issue.Target, Path: issue.Path}
		return listItem{id: issue.ID, origin: origin, render: func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			clean := func(text string) privacy.Clean {
				return r.StoredDraftWithHosts(httpmsg.Draft{Text: text, Provenance: provenance})
			}
			url := show.URL(issue.Target, issue.Path, r)
			if provenance != "" { // a model filed the issue, and wrote its URL
				url = clean(issue.Target.URL(issue.Path))
			}
			rating := r.Text(fmt.Sprintf("issue %d %s %s ", issue.ID, issue.Severity, issue.Confidence))
			parts := []privacy.Clean{rating, clean(issue.Name), privacy.Fixed(" at "), tools.Clip(url, show.MaxLine)}
			for _, id := range issue.Exchanges {
				parts = append(parts, privacy.Format(" #%s", privacy.Number(id)))
			}
			parts = append(parts, privacy.Fixed("\n  "), clean(issue.Detail))
			if issue.Remediation != "" {
				parts = append(parts, privacy.Fixed("\n  Fix: "), clean(issue.Remediation))
			}
			shown = privacy.Join(parts...)
			return shown, shown
		}}, err
	})
}

func (f Family) inboxItems(ctx context.Context) iter.Seq2[listItem, error] {
	return listItemsOf(f.Store.Inbox.All(ctx), func(item store.InboxItem) (listItem, error) {
		x, err := f.Store.Exchanges.Get(ctx, item.Exchange)
		return listItem{id: item.ID, origin: store.Summarize(x), render: func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			clean := show.Redact(x, r)
			note := testersNote(item.Note, r)
			shown = privacy.Join(clean.Headline(r), privacy.Fixed("; "), r.Text(item.Status), note)
			return shown, privacy.Format("%s\n%s\n%s", clean.Request, clean.Response, note)
		}}, err
	})
}
