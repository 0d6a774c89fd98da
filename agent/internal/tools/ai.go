package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"belay/agent/internal/gate"
	"belay/privacy"
)

// fenced matches an answer that is one block of code.
var fenced = regexp.MustCompile("(?s)^\\s*```\\w*\\s(.*)```\\s*$")

// A Question is one request to the backend in use, with no tools and no chat before it.
type Question struct {
	Text      func(*privacy.Redactor) privacy.Clean
	MaxTokens int // 0 leaves it to the settings
}

// An Answer is the backend's own text.
type Answer struct {
	Text       string
	WrittenIn  privacy.Mode
	Incomplete bool // it broke off
	Shortened  bool // the question was cut to fit the context
}

type analyzeArgs struct {
	Text      string `json:"text"`
	JSON      bool   `json:"jsonMode,omitempty"`
	MaxTokens int    `json:"maxOutputTokens,omitempty"`
}

type newestArgs struct {
	N int `json:"n,omitempty"`
}

func (e Env) aiTools() []tool {
	return []tool{
		define(definition[analyzeArgs]{
			name:        privacy.Fixed("ai_analyze"),
			description: privacy.Fixed("Put one question to the AI backend in use, which sees only this text and has no tools."),
			tier:        gate.ConfirmEach, source: FromBelay, lacks: e.noModel,
			prepare: e.prepareAnalysis,
			run:     e.analyze,
		}),
		e.passiveScanTool(), e.auditTool(),
	}
}

func (e Env) noModel() error {
	if e.Backends().NoModel {
		return errors.New("this tool needs a model, and none is in use; the tester can choose one with /backend")
	}
	return nil
}

func (e Env) prepareAnalysis(_ context.Context, args analyzeArgs, call *gate.Call) error {
	if strings.TrimSpace(args.Text) == "" || args.MaxTokens < 0 {
		return errors.New("text must hold a question, and maxOutputTokens be above 0 or left out")
	}
	b := e.Backends()
	call.Remarks = fmt.Sprintf("the text goes, redacted, to the backend in use: %s (%s)", b.Current, whereabouts(b.Local))
	return nil
}

// analyze redacts blindly: the answer can repeat the question, and would show which guesses in it were hidden.
func (e Env) analyze(ctx context.Context, args analyzeArgs, run running) (Output, error) {
	question := run.words.Forwarded(run.redactor.Draft(args.Text, run.words))
	answer, err := e.Ask(ctx, Question{MaxTokens: args.MaxTokens, Text: func(r *privacy.Redactor) privacy.Clean {
		text := r.Blind(args.Text, r.Mode(), question)
		if args.JSON {
			text = privacy.Join(text, privacy.Fixed("\n\nAnswer with one JSON value and nothing else."))
		}
		return text
	}})
	if block := fenced.FindStringSubmatch(answer.Text); args.JSON && block != nil && json.Valid([]byte(block[1])) {
		answer.Text = strings.TrimSpace(block[1])
	}
	return Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		const length = maxSlice - 200
		whole := r.Computed(answer.Text, run.words.Loosened(answer.WrittenIn))
		parts := []privacy.Clean{whole.Slice(0, length)}
		if answer.Incomplete || len(whole.String()) > length {
			parts = append(parts, privacy.Fixed("\n[the answer is incomplete; ask for a shorter one]"))
		}
		if answer.Shortened {
			parts = append(parts, privacy.Fixed("\n[the text was cut to fit the model's context; send it in parts]"))
		}
		return privacy.Join(parts...), nil
	}}, err
}
