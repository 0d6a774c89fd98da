package talk

import (
	"regexp"
	"slices"

	"belay/agent/internal/backend"
)

// keyVariable leaves short values alone: they are switches, and would blot out ordinary words.
var keyVariable = regexp.MustCompile(`(?is)^\w*(?:KEY|TOKEN|SECRET|PASSWORD)\w*=(.{8,})`)

// hiding takes keys out of what a program said.
type hiding []string

func hider(key string, env []string) hiding {
	keys := hiding{key}
	for _, variable := range env {
		if match := keyVariable.FindStringSubmatch(variable); match != nil {
			keys = append(keys, match[1])
		}
	}
	return keys
}

func (h hiding) text(text string) string {
	for _, key := range h {
		text = backend.WithoutKey(text, key)
	}
	return text
}

func (h hiding) run(run backend.Run) backend.Run {
	run.Command = slices.Clone(run.Command)
	for _, texts := range [][]string{run.Command, run.Output} {
		for i, text := range texts {
			texts[i] = h.text(text)
		}
	}
	return run
}
