package active

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

// maxParameters keeps a plan short enough to be read.
const maxParameters = 12

// A parameter is a value in a request that a probe can replace.
type parameter struct {
	name, value string
	numeric     bool // the value is a JSON number
	with        func(request.Value) request.Edits
}

func (p parameter) set(value string) request.Edits { return p.with(request.ValueOf(value)) }

// parameters returns the parameters that a plan probes.
func (s Subject) parameters() []parameter {
	all := s.allParameters()
	return all[:min(len(all), maxParameters)]
}

// Unprobed counts the parameters that no plan has room for.
func (s Subject) Unprobed() int { return max(0, len(s.allParameters())-maxParameters) }

// allParameters returns the parameters of the query and of a form or JSON body. Secrets, such as a CSRF token, are left out.
func (s Subject) allParameters() (all []parameter) {
	seen := map[string]bool{"": true}
	add := func(p parameter) {
		const blanked = "****" // what the tripwire leaves of a likely secret
		text := p.name + " " + p.value
		if !seen[p.name] && !s.Hidden(text) && !strings.Contains(text, blanked) {
			seen[p.name] = true
			all = append(all, p)
		}
	}
	message := httpmsg.Parse([]byte(s.Request.String()))
	for p := range message.Params() {
		switch {
		case p.Type == httpmsg.InURL:
			with := func(v request.Value) request.Edits { return request.Edits{Query: request.Fields{p.Name: v}} }
			add(parameter{name: p.Name, value: p.Value, with: with})
		case p.Type == httpmsg.InBody && message.MediaType() == "application/x-www-form-urlencoded":
			with := func(v request.Value) request.Edits { return request.Edits{Form: request.Fields{p.Name: v}} }
			add(parameter{name: p.Name, value: p.Value, with: with})
		}
	}
	for _, l := range jsonValuesOf(s.Request.Body) {
		if l.kind == gjson.String || l.kind == gjson.Number {
			with := func(v request.Value) request.Edits { return request.Edits{JSON: request.Fields{l.path: v}} }
			add(parameter{name: l.path, value: l.value, numeric: l.kind == gjson.Number, with: with})
		}
	}
	return all
}

var (
	number = regexp.MustCompile(`^[1-9]\d{0,17}$`)
	// A number that follows one of these segments is not a record's id.
	notARecord = regexp.MustCompile(`(?i)^(?:api|v|version|page|p|rest)$`)
	idName     = regexp.MustCompile(`(?:^|[_.-])(?i:id)$|[a-z]I[dD]$|^(?i:uid|userid|order|invoice|account)$`)
)

// pathID returns the last number in the path.
func (s Subject) pathID() (parameter, bool) {
	path, _, _ := strings.Cut(pathOf(s.Request), "?")
	segments := strings.Split(path, "/")
	for i := len(segments) - 1; i > 0 && !s.Hidden(path) && !strings.Contains(path, "*"); i-- {
		id, _, _ := strings.Cut(segments[i], ".")
		if number.MatchString(id) && !notARecord.MatchString(segments[i-1]) {
			return parameter{name: "the path's id", value: id, with: func(v request.Value) request.Edits {
				changed := slices.Clone(segments)
				changed[i] = strings.ReplaceAll(v.Text(), "'", "%27") + segments[i][len(id):]
				return request.Edits{Path: strings.Join(changed, "/")}
			}}, true
		}
	}
	return parameter{}, false
}

// ids returns the parameters that name a record by number.
func (s Subject) ids() (all []parameter) {
	if p, found := s.pathID(); found {
		all = append(all, p)
	}
	for _, p := range s.parameters() {
		if idName.MatchString(p.name) && number.MatchString(p.value) {
			all = append(all, p)
		}
	}
	return all
}
