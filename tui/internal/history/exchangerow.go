package history

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/document"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// The marks of a row. The first four share one column, in this order of precedence.
const (
	partialMark    = "~"
	sentMark       = "→"
	repeaterMark   = "R"
	definitionMark = "D"
	findingMark    = "!"
)

const (
	longestMethod = len(http.MethodOptions)
	longestUser   = 12
)

// aboutMarks is the legend of the history, for the help.
func aboutMarks() []ui.Binding {
	return []ui.Binding{
		ui.Explain(findingMark, "a mark: the exchange is evidence for a finding, in the colour of its severity"),
		ui.Explain(sentMark, "a mark: belay sent it"),
		ui.Explain(partialMark, "a mark: it is partial, since its source cut or changed it"),
		ui.Explain(repeaterMark+" "+definitionMark, "marks: it came from Burp's Repeater, or from an API definition"),
		ui.Explain("https?", "the scheme and port are a guess"),
	}
}

// exchangeColumns are in the order of exchangeCells.
func exchangeColumns() []ui.Column {
	return []ui.Column{
		{}, {}, {Least: len(http.MethodPost)}, {Main: true}, {Right: true}, {Least: 2}, {Most: longestUser},
		{From: 80, Least: len("json"), Most: len("javascript")}, {From: 66, Least: len("999.9 kB"), Right: true},
		{From: 90}, {From: 110, Right: true},
	}
}

func (l *List) exchangeCells(line listing.Line) []screen.Text {
	s := line.Row.Summary()
	var repeats, inBurp string
	if line.Count > 1 {
		repeats = "×" + screen.Number(line.Count)
	}
	if s.Number != 0 {
		inBurp = view.BurpNumber(s.Number)
	}
	source, _ := sourceOf(s)
	return []screen.Text{
		ui.Faint(fmt.Sprint("#", s.ID)), statusCode(s.Status), methodWord(s.Method), ui.Faint(repeats),
		screen.Join(source.Pad(1), l.findingMarkOf(s.ID)), view.Clipped(l.makers.NameOfMaker(s.ID), longestUser),
		view.Clipped(shortType(s.Type), longestUser).Styled(screen.Faint), ui.Faint(view.BodySize(s)),
		ui.Faint(s.Time.Format(time.TimeOnly)), ui.Faint(inBurp),
	}
}

// sourceOf returns the mark for how an exchange was captured, and all that there is to say of that in words.
func sourceOf(s store.Summary) (mark screen.Text, words []string) {
	switch s.Source {
	case httpmsg.FromBelay:
		mark, words = screen.Fixed(sentMark).Styled(screen.Blue), []string{"sent by belay"}
	case httpmsg.FromRepeater:
		mark, words = ui.Faint(repeaterMark), []string{"from Repeater"}
	case httpmsg.FromDefinition:
		mark, words = ui.Faint(definitionMark), []string{"from an API definition"}
	default:
	}
	if s.Partial.Any() {
		return screen.Fixed(partialMark).Styled(screen.Yellow), append([]string{s.Partial.String()}, words...)
	}
	return mark, words
}

func (l *List) findingMarkOf(exchange int64) screen.Text {
	cited, isCited := l.citations.byExchange[exchange]
	if !isCited {
		return screen.Text{}
	}
	return screen.Fixed(findingMark).Styled(view.SeverityStyle(cited.Severity))
}

// statusCode colours only what is out of the ordinary.
func statusCode(status int) screen.Text {
	code := screen.Escape(view.Status(status))
	if status/100 == 2 {
		return code
	}
	return code.Styled(cmp.Or(document.StatusColour(status), screen.Faint))
}

// methodWord lets the methods that may change state stand out.
func methodWord(method string) screen.Text {
	word := view.Clipped(method, longestMethod)
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions {
		return word.Styled(screen.Faint)
	}
	return word.Styled(screen.Bold)
}

// shortType returns the telling part of a media type: "json" of both application/json and application/problem+json.
func shortType(mediaType string) string {
	if mediaType == "image/svg+xml" {
		return "svg"
	}
	return strings.TrimPrefix(mediaType[strings.LastIndexAny(mediaType, "/+")+1:], "x-")
}

// exchangeStrip has the whole URL, the columns that a narrow pane lacks, and the marks in words.
func (l *List) exchangeStrip(line listing.Line, width int) []screen.Text {
	s := line.Row.Summary()
	mediaType := s.Type
	if len(mediaType) > width/4 {
		mediaType = shortType(mediaType)
	}
	facts := []screen.Text{view.Clipped(mediaType, width/4), screen.Escape(view.BodySize(s))}
	if s.Number != 0 {
		facts = append(facts, screen.Escape(view.BurpNumber(s.Number)))
	}
	facts = append(facts, screen.Escape(s.Time.Format("Jan 2 15:04:05")))
	if user := l.makers.NameOfMaker(s.ID); user != "" {
		facts = append(facts, view.Clipped("by "+user, width))
	}
	var remarks []screen.Text
	if mark, words := sourceOf(s); len(words) > 0 {
		remarks = append(remarks, screen.Join(mark, screen.Escape(" "+strings.Join(words, ", "))))
	}
	if cited, isCited := l.citations.byExchange[s.ID]; isCited {
		evidence := fmt.Sprintf(" evidence for f%d (%s)", cited.Gravest, cited.Severity)
		if cited.Findings > 1 {
			evidence += " and " + screen.Number(cited.Findings-1) + " more"
		}
		remarks = append(remarks, screen.Join(l.findingMarkOf(s.ID), screen.Escape(evidence)))
	}
	lines := []screen.Text{ui.Facts(width, facts...).Styled(screen.Faint)}
	if len(remarks) > 0 {
		lines = append(lines, ui.Facts(width, remarks...))
	}
	return append(ui.InLines(view.URL(s), width, stripHeight-len(lines)), lines...)
}
