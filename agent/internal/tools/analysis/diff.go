package analysis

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
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/privacy"
)

const (
	maxChanges     = 60
	maxChangedText = 200
)

type diffArgs struct {
	A      tools.ExchangeID `json:"a"`
	B      tools.ExchangeID `json:"b"`
	Raw    bool             `json:"raw,omitempty"`
	Offset int              `json:"offset,omitempty"`
}

func (f Family) diffTool() tools.Tool {
	return tools.Define(tools.Definition[diffArgs]{
		Name:        privacy.Fixed("exchange_diff"),
		Description: privacy.Fixed("Compare the responses of two exchanges; pages by their text, forms and links, unless raw."),
		Tier:        gate.Confirm, WorksOn: tools.OnStore, Effect: tools.ReadsTraffic, AlwaysOffered: true,
		Prepare: f.checkDiff,
		Run: func(ctx context.Context, args diffArgs, _ tools.Invocation) (tools.Output, error) {
			render := func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
				return f.renderDiff(ctx, r, args)
			}
			err := f.checkDiff(ctx, args, &gate.Call{}) // the scope may have changed while the card waited
			return tools.Output{Exchanges: []int64{int64(args.A), int64(args.B)}, Render: render}, err
		},
	})
}

func (f Family) checkDiff(ctx context.Context, args diffArgs, call *gate.Call) error {
	if args.Offset < 0 {
		return errors.New("offset must be 0 or more")
	}
	var remarks []string
	for _, id := range []tools.ExchangeID{args.A, args.B} {
		s, err := f.Traffic.Summary(ctx, id)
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
	show.Redacted
	text string
	body int // where the body starts in text
}

// diffSideOf replaces each suspected secret, which Searchable blanks with stars, by a hash of it. Like a marker's handle,
// the hash shows whether two values are equal, and lets no piece of a value be tested.
func diffSideOf(x show.Redacted) diffSide {
	shown, text := x.Response.String(), x.Response.Searchable()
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
	return diffSide{Redacted: x, text: string(text), body: len(httpmsg.Parse(text).Head)}
}

func (f Family) renderDiff(ctx context.Context, r *privacy.Redactor, args diffArgs) (privacy.Clean, error) {
	x, errA := show.Load(ctx, f.Store, int64(args.A), r)
	y, errB := show.Load(ctx, f.Store, int64(args.B), r)
	if err := errors.Join(errA, errB); err != nil {
		return privacy.Clean{}, err
	}
	heading := privacy.Format("a: %s\nb: %s\n", x.Headline(r), y.Headline(r))
	if len(x.Raw.Response) == 0 || len(y.Raw.Response) == 0 {
		return privacy.Join(heading, privacy.Fixed("There are not two responses to compare.")), nil
	}
	a, b := diffSideOf(x), diffSideOf(y)
	if a.LacksResponseBody() || b.LacksResponseBody() {
		a.text, b.text = a.text[:a.body], b.text[:b.body]
	}
	if !args.Raw && a.text[a.body:] != b.text[b.body:] {
		listA, listB, arePages := readable.ListPages(
			readable.Exchange{URL: x.URL, Response: x.Response}, readable.Exchange{URL: y.URL, Response: y.Response})
		if arePages {
			return newPageDiff(a, b, listA, listB).render(ctx, r, heading, args.Offset)
		}
	}
	result := compare.Messages(a.text, b.text, a.body, b.body, args.Offset, maxChanges)
	return changeRows(result, args.Offset, a, b).Under(privacy.Join(heading, diffVerdict(result, a, b))).Render(ctx, r)
}

func changeRows(result compare.Result, offset int, a, b diffSide) tools.Output {
	render := func(_ context.Context, _ *privacy.Redactor, c compare.Change) (privacy.Clean, error) {
		return changeLine(c, a, b), nil
	}
	return show.Rows(result.Changes, offset, offset < result.Total-len(result.Changes), privacy.Clean{}, render)
}

func headVerdict(result compare.Result) privacy.Clean {
	if n := result.Total - result.Body; n > 0 {
		return privacy.Format("Differences in status and headers: %s. ", privacy.Number(n))
	}
	return privacy.Fixed("Same status and headers (dates, lengths and request ids aside). ")
}

func partialNote(a, b diffSide) privacy.Clean {
	if a.Raw.Partial.Response || b.Raw.Partial.Response {
		return privacy.Fixed(" Some may come from what a partial response lacks.")
	}
	return privacy.Clean{}
}

// diffVerdict sums up a comparison. It never says that two parts are the same unless they were compared.
func diffVerdict(result compare.Result, a, b diffSide) privacy.Clean {
	bodyA, bodyB := a.text[a.body:], b.text[b.body:]
	head := headVerdict(result)
	var body privacy.Clean
	switch {
	case a.LacksResponseBody() || b.LacksResponseBody():
		return privacy.Join(head, privacy.Fixed("The bodies were not compared, since the capture lacks one or both."))
	case result.Cut:
		body = privacy.Format("The bodies are too large to compare whole; exchange_get reads the rest. Differences so far: %s.",
			privacy.Number(result.Body))
	case result.Body > 0:
		body = privacy.Format("Differences in the body: %s.", privacy.Number(result.Body))
	case strings.Contains(bodyA, "[body withheld"):
		body = privacy.Fixed("The bodies are not text, and were compared by type and size only.")
	case a.Raw.Partial.Response || b.Raw.Partial.Response:
		return privacy.Join(head, privacy.Fixed("The bodies are alike as far as they were captured."))
	case strings.Contains(bodyA, "REDACTED]") || strings.Contains(bodyA, "[STRIPPED]"):
		body = privacy.Fixed("The bodies are alike, but values hidden without a handle were not compared.")
	case bodyA != bodyB:
		body = privacy.Fixed("The bodies are the same but for layout.")
	default:
		body = privacy.Fixed("The bodies are the same.")
	}
	return privacy.Join(head, body, partialNote(a, b))
}

func changeLine(c compare.Change, a, b diffSide) privacy.Clean {
	var where privacy.Clean
	switch {
	case c.JSON:
		where = privacy.Join(tools.Clip(diffPath(c.Path, a, b), show.MaxLine), privacy.Fixed(": "))
	case c.Line > 0:
		where = privacy.Format("line %s: ", privacy.Number(c.Line))
	}
	switch c.Kind {
	case compare.Removed:
		return privacy.Join(privacy.Fixed("- "), where, a.excerpt(c.A, 0))
	case compare.Added:
		return privacy.Join(privacy.Fixed("+ "), where, b.excerpt(c.B, 0))
	case compare.Reordered:
		return privacy.Join(privacy.Fixed("~ "), where, privacy.Fixed("in another order"))
	}
	same := 0
	for c.A.Start+same < c.A.End && c.B.Start+same < c.B.End && a.text[c.A.Start+same] == b.text[c.B.Start+same] {
		same++
	}
	skip := 0
	if same > maxChangedText/2 {
		skip = same - show.Margin
	}
	return privacy.Format("~ %s%s → %s", where, a.excerpt(c.A, skip), b.excerpt(c.B, skip))
}

// excerpt returns the start of a span, after skip bytes of it, on one line.
func (s diffSide) excerpt(span compare.Span, skip int) privacy.Clean {
	var parts []privacy.Clean
	if skip > 0 {
		parts = append(parts, privacy.Fixed("…"))
	}
	text := tools.Clip(s.Response.Slice(span.Start+skip, min(span.End-span.Start-skip, 2*maxChangedText)), maxChangedText)
	at := 0
	for line := range strings.Lines(text.String()) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		parts = append(parts, text.Slice(at+indent, len(strings.TrimRight(line[indent:], "\r\n"))))
		at += len(line)
	}
	return privacy.Join(parts...)
}

// diffPath writes the JSON path of a change, with the keys as they are shown in the responses.
func diffPath(steps []compare.Step, a, b diffSide) privacy.Clean {
	parts := []privacy.Clean{privacy.Fixed("$")}
	for _, step := range steps {
		side := a
		if step.InB {
			side = b
		}
		switch key := side.text[step.Key.Start:step.Key.End]; {
		case key == "":
			parts = append(parts, privacy.Format("[%s]", privacy.Number(step.Index)))
		case strings.ContainsAny(key, ".[ :") || key == `""`:
			parts = append(parts, privacy.Format("[%s]", side.excerpt(step.Key, 0)))
		default:
			parts = append(parts, privacy.Fixed("."), side.excerpt(compare.Span{Start: step.Key.Start + 1, End: step.Key.End - 1}, 0))
		}
	}
	return privacy.Join(parts...)
}
