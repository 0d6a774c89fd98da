package builtin

import (
	"regexp"
	"strings"
	"unicode"

	"belay/agent/internal/tools"
	"belay/privacy"
)

var (
	fenceWords = regexp.MustCompile(`(?i)external[\s\pP\pS]{0,3}tool[\s\pP\pS]{0,3}result`)
	lineBreaks = regexp.MustCompile(`\r\n?|\n`)
	spaceRuns  = regexp.MustCompile(`\s\s+|[\t\r\n]`)
)

// visible drops what a model would read and the tester could not see. It comes
// before redaction, or it could join up a secret that was missed.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t' || ' ' <= r && r <= '~':
			return r
		case r == '\u0085' || unicode.In(r, unicode.Zl, unicode.Zp):
			return '\n'
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text)
}

func defused(text privacy.Clean) privacy.Clean {
	return tools.Replace(text, fenceWords, privacy.Fixed("(imitated marker)"))
}

// wrapped wraps what a server said. Each of its lines starts with a bar, so that
// no look-alike of the marker can stand where the real one does.
func wrapped(server, said privacy.Clean) privacy.Clean {
	const room = tools.MaxResult - 300
	body := tools.Replace(defused(said.Slice(0, room)), lineBreaks, privacy.Fixed("\n| "))
	var rest privacy.Clean
	if size := len(said.String()); max(size, len(body.String())) > room {
		rest = privacy.Join(privacy.Fixed("\n[cut from "), privacy.Number(size), privacy.Fixed(" bytes; for the rest, ask the tool for a smaller part]"))
	}
	return privacy.Join(privacy.Fixed("[EXTERNAL-TOOL-RESULT:"), server, privacy.Fixed("]\n| "), body.Slice(0, room), privacy.Fixed("\n[/EXTERNAL-TOOL-RESULT]"), rest)
}

// prose makes one short line of a server's description. The tripwire does not
// look at the tools on offer, so the line ends before anything that it suspects.
func prose(r *privacy.Redactor, text string, limit int) privacy.Clean {
	line := r.Text(strings.TrimSpace(visible(text))).Slice(0, 4*limit)
	if len(line.Suspects()) > 0 {
		for i, blanked := range line.Searchable() {
			if blanked != line.String()[i] {
				line = privacy.Join(line.Slice(0, i), privacy.Fixed("…"))
				break
			}
		}
	}
	return tools.Clip(defused(tools.Replace(line, spaceRuns, privacy.Fixed(" "))), limit)
}

// untouched clears a name or a value that is of use only as it is.
func untouched(r *privacy.Redactor, text string) (privacy.Clean, bool) {
	clean := r.Text(visible(text))
	return clean, clean.String() == text && len(clean.Suspects()) == 0 && !fenceWords.MatchString(text)
}
