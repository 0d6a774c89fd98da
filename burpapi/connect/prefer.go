package connect

import (
	"context"
	"errors"
	"fmt"

	"belay/burpapi"
	"belay/burpapi/internal/mcpext"
	"belay/burpapi/link"
	"belay/internal/httpmsg"
)

// preferring returns a client that uses an MCP extension only until it finds belay's own running. It never goes back,
// so a restart of Burp cannot send a request by another way than its card described.
func preferring(own, other burpapi.Client, otherURL string) burpapi.Client {
	p := preference{own: own, other: other, otherURL: otherURL}
	return burpapi.Client{
		Source:   preferredSource{p},
		Actions:  burpapi.Actions{Sender: preferredSender{p}, Controls: preferredControls{p}, AI: preferredControls{p}},
		SelfTest: own.SelfTest,
		Close:    func() error { return errors.Join(own.Close(), other.Close()) },
	}
}

// A preference chooses between two clients. It implements burpapi.Status.
type preference struct {
	own, other burpapi.Client
	otherURL   string
}

// last returns the client that the last attempt to reach Burp chose. A fault of belay's own extension, such as another
// version, is not passed over, since the tester has loaded it to use it.
func (p preference) last() burpapi.Client {
	if p.own.Source.Extension().Name == "" && errors.Is(p.own.Source.Lacks(burpapi.HistoryTool), link.ErrAbsent) {
		return p.other
	}
	return p.own
}

// choose looks for belay's own extension, and returns the client to use now. That client reports any failure again.
func (p preference) choose(ctx context.Context) burpapi.Client {
	_ = p.own.Source.Connect(ctx)
	return p.last()
}

// explain names belay's own extension first, if neither answers.
func (p preference) explain(err error) error {
	if absent := p.own.Source.Lacks(burpapi.HistoryTool); absent != nil && errors.Is(err, mcpext.ErrSilent) {
		return fmt.Errorf("%w. No MCP extension answers at %s either", absent, p.otherURL)
	}
	return err
}

func (p preference) Connect(ctx context.Context) error {
	return p.explain(p.choose(ctx).Source.Connect(ctx))
}
func (p preference) Extension() burpapi.Extension { return p.last().Source.Extension() }
func (p preference) Lacks(tool string) error      { return p.explain(p.last().Source.Lacks(tool)) }

// preferredSource chooses in the calls that a reading starts with: Scope and CheckHistory.
type preferredSource struct{ preference }

func (s preferredSource) DialogHint(tool string) string { return s.last().Source.DialogHint(tool) }

func (s preferredSource) Scope(ctx context.Context) ([]byte, error) {
	scope, err := s.choose(ctx).Source.Scope(ctx)
	return scope, s.explain(err)
}

func (s preferredSource) CheckHistory(ctx context.Context) error {
	return s.explain(s.choose(ctx).Source.CheckHistory(ctx))
}

func (s preferredSource) SocketMessages(ctx context.Context) ([]httpmsg.SocketMessage, error) {
	return s.last().Source.SocketMessages(ctx)
}

func (s preferredSource) Issues(ctx context.Context) ([]burpapi.Issue, error) {
	return s.last().Source.Issues(ctx)
}

func (s preferredSource) Organizer(ctx context.Context, offset int) ([]burpapi.OrganizerItem, error) {
	return s.last().Source.Organizer(ctx, offset)
}

func (s preferredSource) Follow(project burpapi.Project) burpapi.Follower {
	return preferredFollower{s.preference, s.own.Source.Follow(project), s.other.Source.Follow(project)}
}

type preferredFollower struct {
	choice     preference
	own, other burpapi.Follower
}

func (f preferredFollower) last() burpapi.Follower {
	if f.choice.last().Source == f.choice.own.Source {
		return f.own
	}
	return f.other
}

func (f preferredFollower) Pushed() <-chan struct{} { return f.own.Pushed() }
func (f preferredFollower) Stalled() bool           { return f.last().Stalled() }

func (f preferredFollower) Sync(ctx context.Context, o burpapi.SyncOptions) (burpapi.SyncResult, error) {
	return f.last().Sync(ctx, o)
}

type preferredSender struct{ preference }

func (s preferredSender) Route() burpapi.Route { return s.last().Actions.Sender.Route() }

func (s preferredSender) Normalize(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	normal, err := s.choose(ctx).Actions.Sender.Normalize(ctx, target, request)
	return normal, s.explain(err)
}

func (s preferredSender) Send(ctx context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	return s.last().Actions.Sender.Send(ctx, target, request)
}

type preferredControls struct{ preference }

func (c preferredControls) Run(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	answer, err := c.choose(ctx).Actions.Controls.Run(ctx, tool, arguments)
	return answer, c.explain(err)
}

func (c preferredControls) Normalize(ctx context.Context, tool burpapi.Tool, request []byte) ([]byte, error) {
	normal, err := c.choose(ctx).Actions.Controls.Normalize(ctx, tool, request)
	return normal, c.explain(err)
}

func (c preferredControls) Stage(ctx context.Context, staged burpapi.Staged) (string, error) {
	answer, err := c.choose(ctx).Actions.Controls.Stage(ctx, staged)
	return answer, c.explain(err)
}

func (c preferredControls) KeepsPositions(tool string) bool {
	return c.last().Actions.Controls.KeepsPositions(tool)
}

func (c preferredControls) NewCollaboratorPayload(
	ctx context.Context, customData string, options []string,
) (burpapi.CollaboratorPayload, error) {
	payload, err := c.choose(ctx).Actions.Controls.NewCollaboratorPayload(ctx, customData, options)
	return payload, c.explain(err)
}

func (c preferredControls) CollaboratorInteractions(ctx context.Context, poll burpapi.CollaboratorPoll) (string, error) {
	interactions, err := c.choose(ctx).Actions.Controls.CollaboratorInteractions(ctx, poll)
	return interactions, c.explain(err)
}

func (c preferredControls) Analyze(ctx context.Context, text string, maxTokens int) (string, error) {
	answer, err := c.choose(ctx).Actions.AI.Analyze(ctx, text, maxTokens)
	return answer, c.explain(err)
}
