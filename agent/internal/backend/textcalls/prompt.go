package textcalls

import (
	"fmt"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
	"belay/privacy"
)

// The speakers' tags have belay's name in them, as plain ones such as <user> are common in traffic.
var speakerTags = lazyregexp.New(`(?i)^<\s*/?\s*belay_`)

// Prompt makes one text of a request that has come through Wrap. Its first
// line is fixed, so that no program can take the text for a command of its own.
func Prompt(request backend.Request) string {
	var prompt strings.Builder
	prompt.WriteString("Here is a chat. Write only the assistant's next message, without its belay_assistant tags.\n")
	write := func(speaker backend.Role, text privacy.Clean) {
		fmt.Fprintf(&prompt, "\n<belay_%s>\n%s\n</belay_%[1]s>\n", speaker, escapeTags(text, speakerTags(), privacy.Fixed("&lt;")))
	}
	if request.System.String() != "" {
		write("system", request.System)
	}
	for _, m := range request.Messages {
		write(m.Role, m.Text)
	}
	return prompt.String()
}
