package aiagent

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	"belay/internal/match"
	"belay/mcpclient"
)

const privacyAdvice = "burp-ai-agent's privacy mode spoils items before belay sees them, and those cannot be replayed; " +
	"set it to OFF there, since belay redacts for the model itself"

// hostAlias is what the strictest privacy mode puts in place of a host.
const hostAlias = `host-[0-9a-f]{12}\.local`

var (
	placeholder = regexp.MustCompile(`\[(?:STRIPPED|(?:JWT_)?REDACTED)\]|` + hostAlias)
	aliasedHost = regexp.MustCompile(`Host: ` + hostAlias)
	// truncation ends an answer that was over the extension's size limit.
	truncation = regexp.MustCompile(`\.\.\. \(truncated \d+ bytes to \d+ bytes\)$`)
	// stringEnd matches what can follow the end of a string in the extension's JSON.
	stringEnd = regexp.MustCompile(`^(,"[A-Za-z_]+":|[}\]]+(,"[A-Za-z_]+":|,\{"|\n|$)|\s*[,}\]]?\n|$)`)
)

// Placeholders finds what the extension's privacy mode leaves in place of values. It is a match.Placeholders.
func Placeholders(message []byte) []match.Placeholder {
	if !containsAny(message, "REDACTED]", "[STRIPPED]", "host-") { // spares most messages the slow pattern
		return nil
	}
	var found []match.Placeholder
	for _, at := range placeholder.FindAllIndex(message, -1) {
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
	return len(truncation.Find([]byte(text[max(0, len(text)-longestNote):])))
}

// privacyMode is the extension's own redaction. A change of the mode ends the connection.
type privacyMode struct {
	on bool // or it may be
}

// probePrivacyMode has the extension decode a credential, since no tool reports the mode.
func probePrivacyMode(ctx context.Context, client *mcpclient.Client) privacyMode {
	result, err := client.Call(ctx, "url_decode", map[string]any{"content": "Bearer%20belay"})
	return privacyMode{on: err != nil || result.Text != "Bearer belay"}
}

func (p privacyMode) redacted(message []byte) bool {
	return p.on && (containsAny(message, "[REDACTED]", "[JWT_REDACTED]", "[STRIPPED]") || aliasedHost.Match(message))
}

// altered reports whether a message was redacted, or cut at the size limit.
func (p privacyMode) altered(message []byte) bool {
	return p.redacted(message) || truncationLength(message) > 0
}

// repairJSON restores the backslash that the redaction eats when a value ends at an escaped quote.
func (p privacyMode) repairJSON(text string) string {
	const marker = `=[REDACTED]`
	if !p.on {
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
		if !stringEnd.MatchString(after[:min(len(after), 64)]) {
			repaired.WriteByte('\\')
		}
		repaired.WriteByte('"')
		text = after
	}
}
