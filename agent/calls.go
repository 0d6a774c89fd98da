package agent

import (
	"context"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

// slowAfter is when silence from Burp probably means that it shows a dialog.
const slowAfter = 3 * time.Second

// unshown keeps a failure after a call, such as a full disk, from passing for the call's own.
const unshown = "The call may have run, so do not repeat it if it sends or changes anything. Its result cannot be shown: "

func (t *turn) newCall(name, arguments string) *toolCall {
	return &toolCall{
		agent: t.agent, catalogue: t.agent.catalogue, grants: &t.grants, caller: t,
		about: t.about(activity.Tool), name: name, arguments: arguments, started: time.Now(),
	}
}

// answer gives a call its result. Every call gets one, even after a cancel,
// because servers refuse a chat in which one lacks it.
func (t *turn) answer(ctx context.Context, call backend.Call, heard privacy.HeardCall, by author) {
	t.emit(Call{t.agent.catalogue.Name(call.Name), t.agent.vault.Reveal(call.Arguments)})
	c := t.newCall(call.Name, call.Arguments)
	c.about = by.sign(c.about)
	output := c.perform(ctx, heard.Arguments)
	t.lookedUp = tools.Remember(t.lookedUp, output.Offers)
	result := t.resultPart(heard, by, output)
	t.parts = append(t.parts, result)
	shown := Result{c.outcome(), t.shown(context.WithoutCancel(ctx), result)}
	t.logCall(c, result, output)
	t.saveResult(context.WithoutCancel(ctx), output, shown)
	t.emit(shown)
}

func (t *turn) logCall(c *toolCall, result *part, output tools.Output) {
	c.log(result.message.Text.String(), output.Exchanges)
	if c.unrecorded != "" {
		t.emit(Notice{c.unrecorded})
	}
}

func (t *turn) shown(ctx context.Context, result *part) string {
	r, err := t.agent.vault.Redactor(ctx)
	if err != nil {
		return unshown + err.Error()
	}
	message, err := result.redacted(ctx, r)
	if err == nil {
		err = t.note(ctx, result)
	}
	if err != nil {
		return unshown + err.Error()
	}
	return t.agent.vault.Reveal(message.Text.String())
}

func (t *turn) execute(ctx context.Context, prepared gate.Call, run spender) (output tools.Output, err error) {
	r, err := t.agent.vault.Redactor(ctx)
	if err != nil {
		return output, err
	}
	t.journal.add(entry{Running: true})
	ctx, report := t.withAside(ctx)
	defer report()
	notices := make(chan Notice)
	go func() {
		defer close(notices)
		output, err = run(ctx, r, func(line string) { notices <- Notice{line} })
	}()
	t.await(notices, prepared)
	return output, err
}

// await passes on a running tool's notices until their channel closes. If the tool is slow and says nothing, it says why.
func (t *turn) await(notices <-chan Notice, call gate.Call) {
	slow := time.After(slowAfter)
	for {
		select {
		case notice, running := <-notices:
			if !running {
				return
			}
			t.emit(notice)
			slow = nil
		case <-slow:
			if why := t.agent.catalogue.WhySlow(call); why != "" {
				t.emit(Notice{why})
			}
		}
	}
}
