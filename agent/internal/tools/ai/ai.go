// Package ai has the tools that put a question to a model, have a model scan the traffic, and list what models were asked.
package ai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
	"belay/agent/internal/model"
	"belay/agent/internal/modelscan"
	"belay/agent/internal/tools"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/lazyregexp"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// Family is what the AI tools work with.
type Family struct {
	Store  *store.Store
	Vault  *vault.Vault
	Models *model.Registry
	Asker  *model.Asker
	Scans  *modelscan.Scans
	Log    *activity.Log
	Audit  *config.Paths // where the audit log is; nil while it is off
}

// codeBlock matches an answer that is one block of code.
var codeBlock = lazyregexp.New("(?s)^\\s*```\\w*\\s(.*)```\\s*$")

type analyzeArgs struct {
	Text      string `json:"text"`
	JSON      bool   `json:"jsonMode,omitempty"`
	MaxTokens int    `json:"maxOutputTokens,omitempty"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[analyzeArgs]{
			Name:        privacy.Fixed("ai_analyze"),
			Description: privacy.Fixed("Put one question to the AI backend in use, which sees only this text and has no tools."),
			Tier:        gate.ConfirmEach, WorksOn: tools.OnBelay, Effect: tools.AddsOutside, Unavailable: f.noModel,
			Prepare: f.prepareAnalysis,
			Run:     f.analyze,
		}),
		f.passiveScanTool(), f.auditTool(),
	}
}

func (f Family) noModel() error {
	if f.Models.Current().Destination().NoModel {
		return errors.New("this tool needs a model, and none is in use; the tester can choose one with /backend")
	}
	return nil
}

func (f Family) prepareAnalysis(_ context.Context, args analyzeArgs, call *gate.Call) error {
	if strings.TrimSpace(args.Text) == "" || args.MaxTokens < 0 {
		return errors.New("text must hold a question, and maxOutputTokens be above 0 or left out")
	}
	b := f.Models.Current().Destination()
	call.Remark(fmt.Sprintf("the text is redacted, and goes to %s (%s)", b.Backend, localOrRemote(b.Local)))
	return nil
}

// analyze puts one question to the backend in use. It has nobody to put a card to.
//
// It redacts the question without the known secrets. The answer can repeat the question,
// and would otherwise show which of the model's guesses in it were hidden.
func (f Family) analyze(ctx context.Context, args analyzeArgs, run tools.Invocation) (tools.Output, error) {
	current := f.Models.Current()
	if current.Destination().NoModel { // the rules-only backend would answer from the store
		return tools.Output{}, errors.New("no model is in use any more")
	}
	session := f.Asker.Begin(current, run.About, events.Unattended(events.WithoutText(toChat(run))))
	if err := session.CheckBudget(ctx); err != nil {
		return tools.Output{}, err
	}
	input := run.ModelText.ForwardedInput(run.ModelText.Draft(args.Text, run.Redactor))
	question := func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		text := r.OutputWithUniformStandIns(args.Text, r.Mode(), input)
		if args.JSON {
			text = privacy.Join(text, privacy.Fixed("\n\nAnswer with one JSON value and nothing else."))
		}
		return backend.Message{Role: backend.User, Text: text}, nil
	}
	reply, err := session.AskOnce(ctx, question, model.Prompt{MaxTokens: args.MaxTokens})
	if strings.TrimSpace(reply.Text) == "" {
		return tools.Output{}, whyNoAnswer(ctx, err)
	}
	answer := reply.Text
	if block := codeBlock().FindStringSubmatch(answer); args.JSON && block != nil && json.Valid([]byte(block[1])) {
		answer = strings.TrimSpace(block[1])
	}
	return showAnswer(answer, run.ModelText.WithLooserMode(reply.By.Mode), err != nil, reply.Shortened), nil
}

// toChat returns where the events of a tool's own requests to a backend go. An MCP client's call has no chat for them,
// and the log has its own records of their retries and failures.
func toChat(run tools.Invocation) func(events.Event) {
	if run.About.Client != "" {
		return func(events.Event) {}
	}
	return run.Emit
}

func showAnswer(answer string, call privacy.ModelText, brokeOff, questionCut bool) tools.Output {
	return tools.Rendered(func(r *privacy.Redactor) privacy.Clean {
		const length = tools.MaxResult - 200
		whole := r.FromArguments(answer, call)
		parts := []privacy.Clean{whole.Slice(0, length)}
		if brokeOff || len(whole.String()) > length {
			parts = append(parts, privacy.Fixed("\n[the answer is incomplete; ask for a shorter one]"))
		}
		if questionCut {
			parts = append(parts, privacy.Fixed("\n[the text was cut to fit the model's context; send it in parts]"))
		}
		return privacy.Join(parts...)
	})
}

// whyNoAnswer leaves out the backend's own error, which could quote the question or give the backend's address.
func whyNoAnswer(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, model.ErrUnrecorded):
		return tools.ErrUnrecorded
	case errors.Is(err, model.ErrHeldBack):
		return err
	case err == nil:
		return errors.New("the backend's answer was empty; ask in other words")
	}
	return errNoAnswer
}

var errNoAnswer = errors.New("the backend gave no answer; the tester can see why with /log")
