package show

import (
	"context"
	"strings"

	"belay/agent/internal/tools"
	"belay/privacy"
)

// leastRepeats is how many rows must have one origin before naming it once saves enough.
const leastRepeats = 8

// WithOriginOnce takes the commonest origin out of the addresses in a list, and names it at the end. That saves a third of
// the list's tokens. An MCP client's list stays as it is, since a program may read its addresses.
func WithOriginOnce(list tools.Output, run tools.Invocation) tools.Output {
	if run.About.Client != "" {
		return list
	}
	render := list.Render
	list.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text, err := render(ctx, r)
		origin, places := commonestOrigin(text.String())
		if len(places) < leastRepeats {
			return text, err
		}
		var parts []privacy.Clean
		from := 0
		for _, at := range places {
			parts = append(parts, text.Slice(from, at-from))
			from = at + len(origin)
		}
		last := privacy.Format("Paths with no host are on %s\n", text.Slice(places[0], len(origin)))
		return privacy.Join(append(parts, text.Slice(from, len(text.String())), last)...), err
	}
	return list
}

// commonestOrigin returns the origin that most lines have in their first address, and where those lines have it.
func commonestOrigin(text string) (commonest string, places []int) {
	all := map[string][]int{}
	lineStart := 0
	for line := range strings.Lines(text) {
		if at := strings.Index(line, " http") + 1; at > 0 {
			address, _, _ := strings.Cut(line[at:], " ")
			if end := PathStart(address); strings.Contains(address, "://") && end < len(address) {
				origin := address[:end]
				all[origin] = append(all[origin], lineStart+at)
				if len(all[origin]) > len(all[commonest]) {
					commonest = origin
				}
			}
		}
		lineStart += len(line)
	}
	return commonest, all[commonest]
}
