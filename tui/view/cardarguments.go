package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"belay/agent/events"
	"belay/internal/access"
	"belay/internal/screen"
)

// argumentsInFull shows each argument under its own name, with every character.
func argumentsInFull(card *events.Card, width int) (lines []screen.Text) {
	for _, a := range card.Arguments {
		lines = append(lines, exactArgument(a.Name, a.Value, width-Indent)...)
	}
	return quoted(lines)
}

// argumentsInBrief shows the arguments that the title does not, in the order in which one reads them.
func argumentsInBrief(card *events.Card, width int) (lines []screen.Text) {
	width -= Indent
	_, _, isExternal := externalTool(card)
	_, inTitle := action(card)
	arguments := slices.Clone(card.Arguments)
	slices.SortStableFunc(arguments, func(a, b events.Argument) int { return cmp.Compare(placeOf(a.Name), placeOf(b.Name)) })
	for _, a := range arguments {
		name := a.Name
		if !isExternal { // a server's tool is shown in its own terms
			name = inWords(a.Name)
		}
		switch {
		case !isExternal && (slices.Contains(inTitle, a.Name) || goesWithoutSaying(card, a)):
		case isProse(card, a):
			lines = append(lines, proseArgument(name, a.Value, width)...)
		case isExternal:
			lines = append(lines, exactArgument(name, a.Value, width)...)
		default:
			lines = append(lines, exactArgument(name, withoutJSON(a), width)...)
		}
	}
	return quoted(lines)
}

// goesWithoutSaying reports whether an argument of one of belay's tools adds nothing to the rest of its card.
func goesWithoutSaying(card *events.Card, a events.Argument) bool {
	switch a.Name {
	case "as":
		return asWhom(card) == " as "+a.Value || a.Value == access.Nobody && asWhom(card) == withNoLogin
	case "checks": // the card names those that will run
		return true
	}
	return a.Value == "" && card.Tool != "editor_set"
}

// placeOf puts a title first, then the short arguments, and then the parts of a write-up in a report's order.
func placeOf(name string) int {
	if name == "title" || name == "name" {
		return -2
	}
	return slices.Index([]string{"description", "detail", "impact", "steps", "quote", "fix", "remediation"}, name)
}

// inWords turns a name such as tabName into "tab name".
func inWords(name string) string {
	if name == "exchangeIds" {
		return "evidence"
	}
	var words strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}

// isProse reports whether an argument is text for people, in which a space more or less changes nothing.
// Nothing says that of an external tool's argument, so it counts only if it is words with single spaces between them.
func isProse(card *events.Card, a events.Argument) bool {
	if _, _, isExternal := externalTool(card); isExternal && a.Value != strings.Join(strings.Fields(a.Value), " ") {
		return false
	}
	exact := []string{"regex", "filter", "quote", "path", "url", "httpRequest", "httpResponseContent"}
	return strings.ContainsAny(a.Value, " \n") && !json.Valid([]byte(a.Value)) &&
		!slices.Contains(exact, a.Name) && card.Tool != "editor_set"
}

// withoutJSON spells a list of ids or of single words, or a switch, as a person would.
func withoutJSON(a events.Argument) string {
	if word, isSwitch := map[string]string{"true": "yes", "false": "no"}[a.Value]; isSwitch && !isText(a.Name) {
		return word
	}
	var items []json.RawMessage
	if isText(a.Name) || json.Unmarshal([]byte(a.Value), &items) != nil || len(items) == 0 {
		return a.Value
	}
	var words []string
	for _, item := range items {
		word := strings.Trim(string(item), `"`)
		if strings.ContainsAny(word, ` ,"\[{`) || word == "" {
			return a.Value
		}
		if a.Name == "exchangeIds" {
			word = "#" + strings.TrimPrefix(word, "#")
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

// isText reports whether an argument is a string that may well look like JSON.
func isText(name string) bool {
	return slices.Contains([]string{"text", "regex", "filter", "quote", "json", "path"}, name)
}

func argumentLabel(name string) screen.Text { return screen.Escape(name + ": ").Styled(screen.Faint) }

// exactArgument keeps every character. Further lines are indented, so that none can pass for another argument.
func exactArgument(name, value string, width int) []screen.Text {
	line := screen.Join(argumentLabel(name), screen.Escape(value))
	if line.Width() <= width {
		return []screen.Text{line}
	}
	lines := breakWithMarks(line, width-Indent)
	return append(lines[:1:1], Hang(screen.Text{}, lines[1:])...)
}

// proseArgument wraps a paragraph after its name, and several below it.
func proseArgument(name, value string, width int) []screen.Text {
	paragraphs := screen.Lines(strings.TrimSpace(value))
	if len(paragraphs) == 1 {
		return fact(screen.Join(argumentLabel(name), paragraphs[0]), width)
	}
	lines := fact(argumentLabel(name), width)
	for _, paragraph := range paragraphs {
		lines = append(lines, hung(screen.Text{}, paragraph, width)...)
	}
	return lines
}
