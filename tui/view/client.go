package view

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"belay/agent/events"
	"belay/internal/screen"
)

// nameWidth bounds the name that an MCP client gives itself.
const nameWidth = 26

// plainName returns an untrusted name in which only letters, digits and ASCII stand as they are,
// so that it cannot end its quotes or draw a piece of a card.
func plainName(name string) string {
	var plain strings.Builder
	for _, r := range strings.Join(strings.Fields(fmt.Sprintf("%.*s", maxRunes, name)), " ") {
		if unicode.IsLetter(r) && !unicode.Is(unicode.Lm, r) || unicode.IsDigit(r) { // some modifier letters look like quotes
			plain.WriteRune(r)
			continue
		}
		quoted := strconv.QuoteToASCII(string(r))
		plain.WriteString(quoted[1 : len(quoted)-1])
	}
	return plain.String()
}

// clientName quotes a client's name within width.
func clientName(name string, width int) screen.Text {
	quote := screen.Fixed(`"`)
	return screen.Join(quote, screen.Escape(plainName(name)).Truncate(min(nameWidth, width-2)), quote)
}

// Asker returns the line that names the MCP client on its card. The chat's own cards have no such line.
func Asker(card *events.Card, width int) []screen.Text {
	if card.Client == "" {
		return nil
	}
	label := screen.Fixed("MCP client ").Styled(screen.Magenta | screen.Bold)
	return []screen.Text{screen.Join(label, clientName(card.Client, width-label.Width()))}
}

// Answered returns the line that an answered card leaves. A client's call has no line
// of its own in the chat, so for a client's card this line also says what was asked.
func Answered(card *events.Card, d events.Decision, note string) Line {
	decided := card.Decided(d, note)
	line := Decision(decided)
	if card.Client != "" {
		line.Text = aboutCall(card, "you "+strings.Replace(decided.String(), "this chat", "this client", 1))
	}
	return line
}

// Withdrawn returns the line for a card that its client no longer waits for.
func Withdrawn(card *events.Card) Line {
	return marked(screen.Fixed("✗").Styled(screen.Yellow), aboutCall(card, "withdrawn, not run"))
}

func aboutCall(card *events.Card, outcome string) screen.Text {
	call := strings.TrimRight(" "+card.Tool, " ")
	if len(card.Requests) > 0 {
		call += fmt.Sprintf(" to %.100s", card.Requests[0].Destination)
	}
	return screen.Join(screen.Escape(outcome+": "), clientName(card.Client, nameWidth+2), shortened(call)).Styled(screen.Faint)
}
