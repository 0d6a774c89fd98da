package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/agent/events"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

// A ToolCall is a call as far as it has come. A chat tells it in one line of words, whose mark is the decision:
// ✓ the tester approved it, · it needed no card, ✗ it was denied or failed, ▸ it waits or runs.
type ToolCall struct {
	events.Call
	Decided *events.Decided // nil unless its card has been answered
	Result  *events.Result  // nil until it has ended
}

func (c ToolCall) ran() bool { return c.Result != nil && c.Result.Outcome == events.OK }

// IsRead reports whether the call has only read something, so that it may be folded with others like it.
func (c ToolCall) IsRead() bool { return c.ran() && wordings()[c.Tool].kind == reads }

// IsReport reports whether the call's result is an answer in itself, which may be long.
func (c ToolCall) IsReport() bool { return c.ran() && wordings()[c.Tool].kind == reports }

// Line tells the call in one row of a width, with below it only what the tester must read: a report, a fault or their own note.
func (c ToolCall) Line(width int) Line {
	w, typed := wordsFor(c.Call)
	line := Line{Mark: c.mark(w.kind), oneRow: true}
	verb, outcome := w.verb, ""
	switch {
	case c.ran():
		outcome, line.Below = c.outcome(&w, typed)
		verb = w.past
	case c.Result == nil:
	case c.Result.Outcome == events.Denied:
		outcome = "denied"
		if why, unasked := strings.CutPrefix(c.Result.Text, events.NotRun); unasked {
			why, _, _ = strings.Cut(why, ".") // the rest is advice for the model
			outcome, line.Below = "not run", []screen.Text{shortened(why).Styled(screen.Faint)}
		}
	case c.Result.Outcome == events.Blocked:
		outcome, line.Below = "not run", []screen.Text{shortened(Refusal(c.Result.Text))}
	default:
		outcome, line.Below = "failed", []screen.Text{shortened(Refusal(strings.TrimPrefix(c.Result.Text, "Error: ")))}
	}
	if d := c.Decided; d != nil && (d.Decision == events.ApproveForChat || d.Decision == events.DenyForChat) {
		line.Below = append(line.Below, screen.Escape("you "+d.String()).Styled(screen.Faint))
	} else if d != nil && d.Note != "" {
		line.Below = append(line.Below, screen.Escape("your note: "+d.Note).Styled(screen.Faint))
	}
	line.Text = withOutcome(verb, w.object, outcome, width-Indent)
	return line
}

// withOutcome shortens the object rather than the outcome, as long as that leaves it half of the width.
func withOutcome(verb, object, outcome string, width int) screen.Text {
	start := screen.Escape(strings.TrimSpace(verb + " " + object))
	var end screen.Text
	if outcome != "" {
		end = shortened(" · " + outcome).Truncate(max(width/2, width-start.Width())).Styled(screen.Faint)
	}
	if start.Width()+end.Width() > width {
		start = screen.Join(screen.Escape(verb+" "), Elided(object, width-end.Width()-len(verb)-1))
	}
	return screen.Join(start, end)
}

func (c ToolCall) mark(kind callKind) screen.Text {
	switch {
	case c.Result == nil:
		return screen.Fixed("▸").Styled(screen.Magenta)
	case c.Result.Outcome == events.Denied:
		return screen.Fixed("✗").Styled(screen.Yellow)
	case !c.ran():
		return screen.Fixed("✗").Styled(screen.Red)
	case kind == reads && c.Decided == nil:
		return screen.Fixed("·").Styled(screen.Faint)
	}
	return screen.Fixed("✓").Styled(screen.Green)
}

// headline matches the first line of the result of one request: its id, method, path, status and size.
var headline = lazyregexp.New(`^(#\d+) (\S+) https?://[^/ ]*(\S*) → (\d{3}) \S* (\d+)B`)

// outcome sums up the result of a call that ran. A request's own words then give way to what was really sent.
func (c ToolCall) outcome(w *wording, typed bool) (outcome string, below []screen.Text) {
	first, rest, _ := strings.Cut(strings.TrimSpace(c.Result.Text), "\n")
	switch w.kind {
	case reads:
		return Size(len(c.Result.Text)), nil
	case reports:
		return "", reportLines(first, rest, typed)
	case sends:
		sent := headline().FindStringSubmatch(first)
		if sent == nil {
			first, _, _ = strings.Cut(first, ". exchange_get") // the rest is advice for the model
			return "", []screen.Text{shortened(first).Styled(screen.Faint)}
		}
		_, user, _ := strings.Cut(" "+w.object, " as ")
		w.past, w.object = "sent", fmt.Sprintf("%.20s %.*s", sent[2], maxRunes, sent[3])
		user, _, _ = strings.Cut(user, ",")
		switch {
		case c.Decided != nil && c.Decided.Edited: // the arguments no longer say whose it is
			w.object += " as you edited it"
		case user != "":
			w.object += " as " + user
		}
		size, _ := strconv.Atoi(sent[5])
		return sent[4] + " · " + Size(size) + " · " + sent[1], nil
	}
	return first, nil
}

// Details returns the call's line, and then its tool, its arguments and all of its result, behind a bar that sets them off
// from belay's own lines.
func (c ToolCall) Details(width int) []screen.Text {
	line := c.Line(width)
	if c.ran() {
		line.Below = nil
	}
	lines := line.Wrap(width)
	quote := func(text string, style screen.Style) {
		bar := screen.Fixed("  ┆ ").Styled(screen.Faint)
		for _, row := range screen.Lines(strings.TrimRight(text, "\r\n")) {
			for _, piece := range row.Styled(style).Break(width - bar.Width()) {
				lines = append(lines, screen.Join(bar, piece))
			}
		}
	}
	quote(c.Tool+" "+c.Arguments, screen.Faint)
	if c.Result != nil && c.Result.Outcome != events.Denied {
		quote(c.Result.Text, 0)
	}
	return lines
}

// Reads returns the one line for a run of calls of which IsRead is true.
func Reads(calls []ToolCall, width int) Line {
	line := Line{Mark: calls[0].mark(reads), oneRow: true}
	var objects []string
	size := 0
	for _, c := range calls {
		size += len(c.Result.Text)
		if c.Decided != nil {
			line.Mark = c.mark(reads)
			line.Below = append(line.Below, c.Line(width).Below...)
		}
		w, _ := wordsFor(c.Call)
		object, _, _ := strings.Cut(strings.Replace(w.object, ":", ",", 1), ",")
		if w.verb == "search" {
			object = "a search"
		}
		if !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	end := screen.Escape(" · " + Size(size)).Styled(screen.Faint)
	start := shortened(fmt.Sprintf("%d reads: %s", len(calls), strings.Join(objects, ", ")))
	line.Text = screen.Join(start.Truncate(width-Indent-end.Width()), end)
	return line
}
