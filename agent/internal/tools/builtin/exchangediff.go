package builtin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/compare"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	maxChanges     = 60
	maxChangedText = 200
)

type exchangeDiffArgs struct {
	A      exchangeID `json:"a"`
	B      exchangeID `json:"b"`
	Offset int        `json:"offset,omitempty"`
}

func (e Env) exchangeDiffTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[exchangeDiffArgs]{
		Name:        privacy.Fixed("exchange_diff"),
		Description: privacy.Fixed("Compare the responses of two exchanges, by id."),
		Tier:        gate.Confirm, Source: tools.FromStore, Working: true,
		Prepare: e.checkDiff,
		Run: func(ctx context.Context, args exchangeDiffArgs, _ tools.Running) (tools.Output, error) {
			return tools.Output{Exchanges: []int64{int64(args.A), int64(args.B)}, Render: func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
				return e.renderDiff(ctx, r, args)
			}}, e.checkDiff(ctx, args, &gate.Call{})
		},
	})}
}

func (e Env) checkDiff(ctx context.Context, args exchangeDiffArgs, call *gate.Call) error {
	if args.Offset < 0 {
		return errors.New("offset must be 0 or more")
	}
	var remarks []string
	for _, id := range []exchangeID{args.A, args.B} {
		s, err := e.summaryOf(ctx, id)
		if err != nil {
			return err
		}
		remarks = append(remarks, fmt.Sprintf("#%d is %s %.200s", s.ID, s.Method, s.URL()))
	}
	call.Remark(strings.Join(remarks, "\n"))
	return nil
}

// A diffSide is a response, and the text that stands for it in the comparison.
type diffSide struct {
	redacted
	text string
	body int
}

// diffSideOf gives each suspect the part of a handle: it is equal to itself, and no piece of it can be tested.
func diffSideOf(x redacted) diffSide {
	shown, text := x.response.String(), x.response.Searchable()
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && text[end] == '*' {
			end++
		}
		if string(text[start:end]) != shown[start:end] {
			sum := sha256.Sum256([]byte(shown[start:end]))
			copy(text[start:end], hex.EncodeToString(sum[:]))
		}
		start = end
	}
	return diffSide{x, string(text), len(httpmsg.Parse(text).Head)}
}

func (e Env) renderDiff(ctx context.Context, r *privacy.Redactor, args exchangeDiffArgs) (privacy.Clean, error) {
	x, errA := e.redacted(ctx, int64(args.A), r)
	y, errB := e.redacted(ctx, int64(args.B), r)
	if err := errors.Join(errA, errB); err != nil {
		return privacy.Clean{}, err
	}
	heading := privacy.Join(privacy.Fixed("a: "), x.headline(r), privacy.Fixed("\nb: "), y.headline(r), privacy.Fixed("\n"))
	if len(x.Response) == 0 || len(y.Response) == 0 {
		return privacy.Join(heading, privacy.Fixed("There are not two responses to compare.")), nil
	}
	a, b := diffSideOf(x), diffSideOf(y)
	if a.lacksResponseBody() || b.lacksResponseBody() {
		a.text, b.text = a.text[:a.body], b.text[:b.body]
	}
	result := compare.Messages(a.text, b.text, a.body, b.body, args.Offset, maxChanges)
	render := func(_ context.Context, _ *privacy.Redactor, c compare.Change) (privacy.Clean, error) {
		return changeLine(c, a, b), nil
	}
	return rowsOf(result.Changes, args.Offset, args.Offset < result.Total-len(result.Changes), privacy.Clean{}, render).
		Under(privacy.Join(heading, diffVerdict(result, a, b))).Render(ctx, r)
}

// diffVerdict never calls the same what was not compared.
func diffVerdict(result compare.Result, a, b diffSide) privacy.Clean {
	bodyA, bodyB := a.text[a.body:], b.text[b.body:]
	head := privacy.Fixed("Same status and headers (dates, lengths and request ids aside). ")
	if n := result.Total - result.Body; n > 0 {
		head = privacy.Join(privacy.Fixed("Differences in status and headers: "), privacy.Number(n), privacy.Fixed(". "))
	}
	var body privacy.Clean
	switch {
	case a.lacksResponseBody() || b.lacksResponseBody():
		return privacy.Join(head, privacy.Fixed("The bodies were not compared, since the capture lacks one or both."))
	case result.Cut:
		body = privacy.Join(privacy.Fixed("The bodies are too large to compare whole; exchange_get reads the rest. Differences so far: "), privacy.Number(result.Body), privacy.Fixed("."))
	case result.Body > 0:
		body = privacy.Join(privacy.Fixed("Differences in the body: "), privacy.Number(result.Body), privacy.Fixed("."))
	case strings.Contains(bodyA, "[body withheld"):
		body = privacy.Fixed("The bodies are not text, and were compared by type and size only.")
	case a.Partial.Response || b.Partial.Response:
		return privacy.Join(head, privacy.Fixed("The bodies are alike as far as they were captured."))
	case strings.Contains(bodyA, "REDACTED]") || strings.Contains(bodyA, "[STRIPPED]"):
		body = privacy.Fixed("The bodies are alike, but values hidden without a handle were not compared.")
	case bodyA != bodyB:
		body = privacy.Fixed("The bodies are the same but for layout.")
	default:
		body = privacy.Fixed("The bodies are the same.")
	}
	if a.Partial.Response || b.Partial.Response {
		body = privacy.Join(body, privacy.Fixed(" Some may come from what a partial response lacks."))
	}
	return privacy.Join(head, body)
}

func changeLine(c compare.Change, a, b diffSide) privacy.Clean {
	var place privacy.Clean
	switch {
	case c.JSON:
		place = privacy.Join(tools.Clip(diffPath(c.Path, a, b), maxLine), privacy.Fixed(": "))
	case c.Line > 0:
		place = privacy.Join(privacy.Fixed("line "), privacy.Number(c.Line), privacy.Fixed(": "))
	}
	switch c.Kind {
	case compare.Removed:
		return privacy.Join(privacy.Fixed("- "), place, a.excerpt(c.A, 0))
	case compare.Added:
		return privacy.Join(privacy.Fixed("+ "), place, b.excerpt(c.B, 0))
	case compare.Reordered:
		return privacy.Join(privacy.Fixed("~ "), place, privacy.Fixed("in another order"))
	}
	same := 0
	for c.A.Start+same < c.A.End && c.B.Start+same < c.B.End && a.text[c.A.Start+same] == b.text[c.B.Start+same] {
		same++
	}
	skip := 0
	if same > maxChangedText/2 {
		skip = same - snippetMargin
	}
	return privacy.Join(privacy.Fixed("~ "), place, a.excerpt(c.A, skip), privacy.Fixed(" → "), b.excerpt(c.B, skip))
}

// excerpt returns the start of a span, after skip bytes of it, on one line.
func (s diffSide) excerpt(span compare.Span, skip int) privacy.Clean {
	var parts []privacy.Clean
	if skip > 0 {
		parts = append(parts, privacy.Fixed("…"))
	}
	text := tools.Clip(s.response.Slice(span.Start+skip, min(span.End-span.Start-skip, 2*maxChangedText)), maxChangedText)
	at := 0
	for line := range strings.Lines(text.String()) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		parts, at = append(parts, text.Slice(at+indent, len(strings.TrimRight(line[indent:], "\r\n")))), at+len(line)
	}
	return privacy.Join(parts...)
}

func diffPath(steps []compare.Step, a, b diffSide) privacy.Clean {
	parts := []privacy.Clean{privacy.Fixed("$")}
	for _, step := range steps {
		side := a
		if step.InB {
			side = b
		}
		switch key := side.text[step.Key.Start:step.Key.End]; {
		case key == "":
			parts = append(parts, privacy.Fixed("["), privacy.Number(step.Index), privacy.Fixed("]"))
		case strings.ContainsAny(key, ".[ :") || key == `""`:
			parts = append(parts, privacy.Fixed("["), side.excerpt(step.Key, 0), privacy.Fixed("]"))
		default:
			parts = append(parts, privacy.Fixed("."), side.excerpt(compare.Span{Start: step.Key.Start + 1, End: step.Key.End - 1}, 0))
		}
	}
	return privacy.Join(parts...)
}
