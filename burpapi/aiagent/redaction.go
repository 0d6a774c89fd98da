package aiagent

import (
	"bytes"
	"context"
	"strings"

	"belay/internal/lazyregexp"
	"belay/internal/match"
	"belay/mcpclient"
)

// hostAlias is what the strictest privacy mode puts in place of a host.
const hostAlias = `host-[0-9a-f]{12}\.local`

var (
	placeholder = lazyregexp.New(`\[(?:STRIPPED|(?:JWT_)?REDACTED)\]|` + hostAlias)
	aliasedHost = lazyregexp.New(`Host: ` + hostAlias)
	// truncation ends an answer that was over the extension's size limit.
	truncation = lazyregexp.New(`\.\.\. \(truncated \d+ bytes to \d+ bytes\)$`)
	// stringEnd matches what can follow the end of a string in the extension's JSON.
	stringEnd = lazyregexp.New(`^(,"[A-Za-z_]+":|[}\]]+(,"[A-Za-z_]+":|,\{"|\n|$)|\s*[,}\]]?\n|$)`)
)

// Placeholders finds what the extension's privacy mode leaves in place of values. It is a match.Placeholders.
func Placeholders(message []byte) []match.Placeholder {
	if !containsAny(message, "REDACTED]", "[STRIPPED]", "host-") { // spares most messages the slow pattern
		return nil
	}
	var found []match.Placeholder
	for _, at := range placeholder().FindAllIndex(message, -1) {
		found = append(found, match.Placeholder{Start: at[0], End: at[1], IsHost: message[at[0]] != '['})
	}
	return found
}

func containsAny(message []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(message, []byte(part)) {
			return true
		}
	}
	return false
}

// truncationLength returns the length of the note at the end of a text that the extension has cut, or 0.
func truncationLength[T string | []byte](text T) int {
	const longestNote = 100
	return len(truncation().Find([]byte(text[max(0, len(text)-longestNote):])))
}

// mayRedact reports whether the extension's privacy mode is on, or may be.
// It has the extension decode a credential, since no tool reports the mode.
func mayRedact(ctx context.Context, client *mcpclient.Client) bool {
	result, err := client.Call(ctx, "url_decode", map[string]any{"content": "Bearer%20belay"})
	return err != nil || result.Text != "Bearer belay"
}

func (a *adapter) redacted(message []byte) bool {
	return a.redacts && (containsAny(message, "[REDACTED]", "[JWT_REDACTED]", "[STRIPPED]") || aliasedHost().Match(message))
}

// Altered reports whether a message was redacted, or cut at the size limit.
func (a *adapter) Altered(message []byte) bool {
	return a.redacted(message) || truncationLength(message) > 0
}

// RepairJSON restores the backslash that the redaction eats when a value ends at an escaped quote.
func (a *adapter) RepairJSON(text string) string {
	const marker = `=[REDACTED]`
	if !a.redacts {
		return text
	}
	var repaired strings.Builder
	for {
		before, after, found := strings.Cut(text, marker+`"`)
		repaired.WriteString(before)
		if !found {
			return repaired.String()
		}
		repaired.WriteString(marker)
		if !stringEnd().MatchString(after[:min(len(after), 64)]) {
			repaired.WriteByte('\\')
		}
		repaired.WriteByte('"')
		text = after
	}
}
