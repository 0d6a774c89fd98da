package builtin

import (
	"context"
	"fmt"
	"iter"

	"belay/agent/internal/tools"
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

func (e Env) socketItems(ctx context.Context) iter.Seq2[listItem, error] {
	var handshake store.Summary // of the last message, which most share
	return listItemsOf(e.Store.Sockets.All(ctx), func(m httpmsg.SocketMessage) (listItem, error) {
		head := fmt.Sprintf("message %d %s", m.ID, m.Direction)
		if m.Exchange == 0 {
			handshake = store.Summary{}
		} else if head += fmt.Sprint(" on #", m.Exchange); m.Exchange != handshake.ID {
			x, err := e.Store.Exchanges.Get(ctx, m.Exchange)
			if err != nil {
				return listItem{}, err
			}
			handshake = store.Summarize(x)
		}
		if m.Partial {
			head += " (partial message)"
		}
		return listItem{m.ID, handshake, func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			_, _, response := r.Exchange(m.AsBody())
			payload := response.Slice(len(httpmsg.Parse([]byte(response.String())).Head), len(response.String()))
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

func (e Env) issueItems(ctx context.Context) iter.Seq2[listItem, error] {
	return listItemsOf(e.Store.Issues.All(ctx), func(issue httpmsg.Issue) (listItem, error) {
		stamp, err := e.Store.Issues.FiledStamp(ctx, issue)
		return listItem{issue.ID, store.Summary{Target: issue.Target, Path: issue.Path}, func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			clean := func(text string) privacy.Clean { return r.Filed(httpmsg.Draft{Text: text, Stamp: stamp}) }
			url, _, _ := r.Exchange(httpmsg.Exchange{Target: issue.Target, Request: []byte("GET " + issue.Path + " HTTP/1.1\r\n\r\n")})
			if stamp != "" {
				url = clean(issue.Target.URL(issue.Path))
			}
			rating := r.Text(fmt.Sprintf("issue %d %s %s ", issue.ID, issue.Severity, issue.Confidence))
			parts := []privacy.Clean{rating, clean(issue.Name), privacy.Fixed(" at "), tools.Clip(url, maxLine)}
			for _, id := range issue.Exchanges {
				parts = append(parts, privacy.Fixed(" #"), privacy.Number(id))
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

func (e Env) inboxItems(ctx context.Context) iter.Seq2[listItem, error] {
	return listItemsOf(e.Store.Inbox.All(ctx), func(item store.InboxItem) (listItem, error) {
		x, err := e.Store.Exchanges.Get(ctx, item.Exchange)
		return listItem{item.ID, store.Summarize(x), func(r *privacy.Redactor) (shown, searched privacy.Clean) {
			clean, note, end := redact(x, r), testersNote(item.Note, r), privacy.Fixed("\n")
			return privacy.Join(clean.headline(r), privacy.Fixed("; "), r.Text(item.Status), note), privacy.Join(clean.request, end, clean.response, end, note)
		}}, err
	})
}
