package judge

import (
	"fmt"

	"belay/internal/access"
	"belay/internal/users"
)

// A row is a Row that has been read.
type row struct {
	address
	changesState bool
	owner        *viewer
	captured     *answer
	baseline     *cell
	content      []item
	cells        []*cell
	anonymous    *cell // nil if there is none
	marks        marks
}

// A cell is an Attempt that has been read.
type cell struct {
	*answer
	viewer      *viewer
	kind        string
	session     users.SessionID
	lacksToken  bool // its request has no counterpart of a CSRF token in the captured one
	keepsSecret bool // see Attempt
	keepsOwners bool // its request has a named secret of the captured one, such as the token of a link
	comparison
	Outcome
}

func (c *cell) decide(v access.Verdict, format string, args ...any) {
	c.Verdict, c.Reason = v, fmt.Sprintf(format, args...)
}

// isOpenToAll is false for an address that is public only to whoever has the secret in it, as a signed download is.
func (r *row) isOpenToAll() bool {
	return r.anonymous != nil && r.anonymous.Verdict == access.Public && !r.anonymous.keepsSecret
}

func (r *row) format() format { return r.baseline.format }

// A viewer is someone to whom answers were given.
type viewer struct {
	User
	*browsing
	names  set
	frame  *frame
	served map[servedAs]int64 // their own baselines that were served
}

type servedAs struct {
	address hash
	kind    string // of the credentials
}

// who returns the subject of a sentence about a viewer.
func (v *viewer) who() string {
	if v.Name == access.Nobody {
		return "a request with no login"
	}
	return v.Name
}
