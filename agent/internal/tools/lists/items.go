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
		const indent = "\n  "
		searched := func(r *privacy.Redactor) searchedItem {
			heading := privacy.Join(r.Text(head), testersNote(m.Note, r))
			return searchedItem{heading: heading, text: show.Payload(m, r), offset: len(heading.String()) + len(indent)}
		}
		return listItem{id: m.ID, origin: handshake, searched: searched, render: func(r *privacy.Redactor) privacy.Clean {
			item := searched(r)
			return privacy.Join(item.heading, privacy.Fixed(indent), item.text)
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
		return listItem{id: issue.ID, origin: origin, render: func(r *privacy.Redactor) privacy.Clean {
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
			return privacy.Join(parts...)
		}}, err
	})
}

func (f Family) inboxItems(ctx context.Context) iter.Seq2[listItem, error] {
	return listItemsOf(f.Store.Inbox.All(ctx), func(item store.InboxItem) (listItem, error) {
		x, err := f.Store.Exchanges.Get(ctx, item.Exchange)
		searched := func(r *privacy.Redactor) searchedItem {
			clean, note := show.Redact(x, r), testersNote(item.Note, r)
			return searchedItem{
				heading: privacy.Join(clean.Headline(r), privacy.Fixed("; "), r.Text(item.Status), note),
				text:    privacy.Format("%s\n%s", clean.Whole(), note),
			}
		}
		render := func(r *privacy.Redactor) privacy.Clean { return searched(r).heading }
		return listItem{id: item.ID, origin: store.Summarize(x), render: render, searched: searched}, err
	})
}
