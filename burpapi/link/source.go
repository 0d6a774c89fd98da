package link

import (
	"context"
	"strings"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/record"
	"belay/internal/scope"
)

// source implements burpapi.Source.
type source struct{ *link }

// DialogHint is empty, since the extension asks the tester nothing.
func (source) DialogHint(string) string { return "" }

func (s source) Scope(ctx context.Context) ([]byte, error) {
	a, err := s.attach(ctx)
	if err != nil {
		return nil, err
	}
	return a.readScope(ctx)
}

// readScope asks Burp only after a change.
func (a *attachment) readScope(ctx context.Context) ([]byte, error) {
	if kept := a.scope.Load(); a.take(scopeNews) == 0 && kept != nil {
		return *kept, nil
	}
	rules, err := scopeIn(ctx, a, record.New("scope"))
	if err != nil { // Burp's manual does not promise the path under which the extension asks for the scope alone
		rules, err = scopeIn(ctx, a, record.New("options_get"))
	}
	if err != nil {
		a.keep(scopeNews)
		return nil, err
	}
	a.scope.Store(&rules)
	return rules, nil
}

func scopeIn(ctx context.Context, a *attachment, call *record.Record) ([]byte, error) {
	options, err := a.read(ctx, call, nil)
	if err != nil {
		return nil, err
	}
	return scope.KeepScope([]byte(options))
}

func (s source) Follow(project burpapi.Project) burpapi.Follower {
	return &follower{link: s.link, project: project}
}

func (s source) CheckHistory(ctx context.Context) error {
	a, err := s.attachToOwn(ctx)
	if err == nil {
		_, err = readIndex(ctx, a, 0, nil)
	}
	return err
}

// SocketMessages returns none, since the follower stores each as it comes.
func (source) SocketMessages(context.Context) ([]httpmsg.SocketMessage, error) { return nil, nil }

func (s source) Issues(ctx context.Context) (issues []burpapi.Issue, err error) {
	err = s.list(ctx, burpapi.IssuesTool, record.New("issues"), func(r *record.Record) {
		if r.Kind == "issue" {
			issues = append(issues, issueOf(r))
			return
		}
		if x := exchangeOf(r); len(issues) > 0 && len(x.Request) > 0 {
			issue := &issues[len(issues)-1]
			x.Note = "Burp issue: " + issue.Name
			issue.Evidence = append(issue.Evidence, x)
		}
	})
	return issues, err
}

func (s source) Organizer(ctx context.Context, offset int) (items []burpapi.OrganizerItem, err error) {
	err = s.list(ctx, burpapi.OrganizerTool, record.New("organizer").WithNumbers("offset", int64(offset)), func(r *record.Record) {
		items = append(items, burpapi.OrganizerItem{Exchange: exchangeOf(r), Number: r.Number("id"), Status: r.Text("status")})
	})
	return items, err
}

func (s source) list(ctx context.Context, tool string, call *record.Record, visit func(*record.Record)) error {
	a, err := s.attachFor(ctx, tool)
	if err != nil {
		return err
	}
	_, err = a.read(ctx, call, func(r *record.Record) error {
		visit(r)
		return nil
	})
	return err
}

func issueOf(r *record.Record) burpapi.Issue {
	issue := burpapi.Issue{Issue: httpmsg.Issue{
		Name: r.Text("name"), Severity: r.Text("severity"), Confidence: r.Text("confidence"),
		Detail: r.Text("detail"), Remediation: r.Text("remediation"),
	}}
	issue.Target, issue.Path, _ = httpmsg.SplitURL(r.Text("url"))
	return issue
}

// exchangeOf reads a pair. If Burp could not give the request, the exchange has none.
func exchangeOf(r *record.Record) httpmsg.Exchange {
	x := httpmsg.Exchange{
		Time: r.Time(), Target: targetOf(r), Request: r.Bytes("request"), Response: r.Bytes("response"), Note: r.Text("notes"),
		Partial: httpmsg.Partial{Request: r.Flag("requestCut"), Response: r.Flag("responseCut")}, Source: httpmsg.FromBurp,
	}
	if x.Target.Host == "" {
		x.Target, x.Guessed, _ = httpmsg.GuessTarget(httpmsg.Parse(x.Request))
	}
	return x
}

// targetOf spells the host as the store does.
func targetOf(r *record.Record) httpmsg.Target {
	target := r.Target()
	target.Host = strings.ToLower(strings.Trim(target.Host, "[]"))
	return target
}
