package audit

import (
	"strings"
	"time"

	"belay/internal/activity"
)

// A Filter selects records. Its zero value selects all of them.
type Filter struct {
	Trace string    // a trace id, or a part of one
	Tool  string    // a tool's name, which may be one that a model made up
	Since time.Time // the first moment that is included
	Until time.Time // the first moment that is not
}

// Matches reports whether the filter selects a record. It ignores case, and space around a name.
func (f Filter) Matches(r Record) bool {
	trace := strings.ToLower(strings.TrimSpace(f.Trace))
	tool := strings.TrimSpace(f.Tool)
	// The log holds only the hash of a name that no tool has.
	ofTool := tool == "" || strings.EqualFold(r.Tool, tool) || r.Tool == "unknown:"+activity.Hash(tool)
	inRange := !r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until))
	return strings.Contains(r.Trace, trace) && ofTool && inRange
}
